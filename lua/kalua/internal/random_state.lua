-- Where ka.rand and its kin are in their sequence.

return {
  seed = 0,
  stream = 0, -- processes that share a seed draw apart by each setting its own
  counter = 0, -- the blocks of 128 bits that have been used
}
