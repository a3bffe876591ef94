// The mean of each element and its neighbours within `radius`. The window shrinks at the ends.
kernel void smooth(global T *out, global const T *x, int radius) {
  const ka_int i = ka_index();
  const ka_int first = max(i - radius, (ka_int)0), last = min(i + radius, ka_len(x) - 1);
  T sum = 0;
  for (ka_int j = first; j <= last; j++) sum += x[j];
  out[i] = sum / (last - first + 1);
}
