-- Local memory and barriers, with the legal forms that drivers are known to miscompile.
local ka = require "kalua"
local kernels = require "spec.support.kernels"
require "kalua.busted"

local list, refuses = kernels.list, kernels.refuses

describe("a kernel with barriers", function()
  it("sums the active slots of a ragged range #grind", function()
    local all = ka.zeros(3, "i32")
    ka.kernel(
      [[
      kernel void sums(global int *out) {
        local int slots[KA_GROUP_SIZE];
        if (ka_active()) slots[ka_local(0)] = ka_index() + 1;
        ka_barrier();
        if (ka_local(0) == 0) {
          int sum = 0;
          for (int i = 0; i < KA_GROUP_SIZE && ka_index() + i < ka_range(0); i++) sum += slots[i];
          out[ka_group(0)] = sum;
        }
      }]],
      { range = 5, group = 4 }
    )(all:slice { 1, 2 })
    assert.array_equal({ 10, 5, 0 }, all)
  end)

  for _, inbounds in ipairs { false, true } do
    local checks = inbounds and ", unchecked" or ", checked"

    it("shares a flag that is set under a guarded read" .. checks, function()
      local any = ka.kernel(
        [[
        kernel void any(global int *out, global const int *x) {
          local int flag[1];
          if (ka_local(0) == 0) flag[0] = 0;
          ka_barrier();
          if (ka_active()) { if (x[ka_index()] > 0) flag[0] = 1; }
          ka_barrier();
          if (ka_active()) out[ka_index()] = flag[0];
        }]],
        { group = 256, inbounds = inbounds }
      )
      for turn = 1, 100 do
        local x, out = ka.zeros(16, "i32"), ka.full(16, 9, "i32")
        x[turn % 16 + 1] = turn % 2
        any(out, x)
        assert.array_equal(ka.full(16, turn % 2, "i32"), out)
      end
    end)

    it("keeps a value that was loaded before a later store" .. checks .. " #grind", function()
      local out = ka.zeros(8, "i32")
      ka.kernel(
        [[
        kernel void k(global int *out, local int *s) {
          const int l = ka_local(0);
          s[l] = l; ka_barrier();
          const int v = s[l ^ 1]; ka_barrier();
          s[l] = 100; ka_barrier();
          out[ka_index()] = v + s[l ^ 1];
        }]],
        { group = 8, inbounds = inbounds }
      )(out, ka.scratch(8))
      assert.array_equal({ 101, 100, 103, 102, 105, 104, 107, 106 }, out)
    end)

    it("keeps nested guards after a barrier in a branch" .. checks .. " #grind", function()
      local k = ka.kernel(
        [[
        kernel void k(global int *out, int flag, int n) {
          local int s[8];
          const int l = ka_local(0), g = ka_global(0);
          if (flag) {
            s[l] = g;
            ka_barrier();
            if (g < n) {
              const int v = s[7 - l];
              out[g] = -1;
              if (v % 2 == 0 && l != 3) out[g] = v;
            }
          }
        }]],
        { group = 8, inbounds = inbounds }
      )
      local out = ka.zeros(16, "i32")
      k(out, 1, 11)
      assert.array_equal({ -1, 6, -1, -1, -1, 2, -1, 0, -1, 14, -1, 0, 0, 0, 0, 0 }, out)
    end)
  end

  it("transposes ragged tiles through a 2-D local array #grind", function()
    local from = ka.array(list(35), "i32"):reshape { 5, 7 }
    local to = ka.zeros({ 7, 5 }, "i32")
    ka.kernel(
      [[
      kernel void transpose(global const int *from, global int *to) {
        local int tile[TILE][TILE + 1];
        if (ka_active()) tile[ka_local(0)][ka_local(1)] = from[ka_index()];
        ka_barrier();
        const ka_int i = ka_group(1) * TILE + ka_local(0), j = ka_group(0) * TILE + ka_local(1);
        if (i < ka_dim(to, 0) && j < ka_dim(to, 1)) ka_at(to, i, j) = tile[ka_local(1)][ka_local(0)];
      }]],
      { defines = { TILE = 4 }, group = { "TILE", "TILE" } }
    )(from, to)
    assert.same(from:transpose():table(), to:table())
  end)

  it("may return after its last barrier, and hold barriers in helpers #grind", function()
    local out = ka.zeros(8, "i32")
    ka.kernel(
      [[
      int neighbour(local int *s, int v) { s[ka_local(0)] = v; ka_barrier(); v = s[ka_local(0) ^ 1]; ka_barrier(); return v; }
      kernel void k(global int *out) {
        local int s[4];
        int v = ka_index();
        for (int turn = 0; turn < 3; turn++) v = neighbour(s, v) + 1;
        if (ka_local(0) == 3) return;
        out[ka_index()] = v;
      }]],
      { group = 4 }
    )(out)
    assert.array_equal({ 4, 3, 6, 0, 8, 7, 10, 0 }, out)
  end)

  -- Each body adds its neighbour's number to `out[i]`, for the first `n` items.
  for name, body in pairs {
    ["an if"] = "if (i < n) { SWAP }",
    ["an else"] = "if (n == 0) out[i] = 9; else if (i < n) { SWAP } else if (l) out[i] = 0;",
    ["a for"] = "for (int j = i; j < n; j += 8) { SWAP }",
    ["a while"] = "int j = get_global_id(0); while (j < n) { SWAP j += 8; }",
    ["a do"] = "int turn = 0; do { if (turn++) { SWAP } } while (turn < 2 && i < n);",
    ["a break"] = "for (int j = i;; j += 8) { if (j >= n) break; SWAP }",
    ["a late break"] = "for (int t = 0; t < 2; t++) { if (t) { SWAP } if (i >= n) { t++; break; } }",
    ["a continue"] = "for (int j = i; j < 16; j += 16) { if (j >= n) continue; SWAP }",
    ["a nested break"] = "for (int j = i;; j += 8) { if (n) { if (j >= n) break; } SWAP }",
    ["a break under an else"] = "for (int j = i;; j += 8) { if (n < 0) j++; else if (j >= n) break; SWAP }",
    ["a branch around a break"] = "for (int j = i;; j += 8) { if (j >= n) { if (n) break; } SWAP }",
    ["a switch"] = "switch (i < n) { case 1: SWAP }",
    ["a switch on 64 bits"] = "switch ((long)(i < n) << 40) { case 1L << 40: SWAP }",
    ["a continue in a switch"] = "for (int t = 0; t < 1; t++) { switch (i < n) { case 0: continue; } SWAP }",
    ["a goto"] = "if (i >= n) goto end; SWAP end:;",
    ["a helper's nested return"] = "out[i] += swap_within(s, n);",
    ["loaded data"] = "if (numbers[i] <= n) { SWAP }",
    ["a helper's result"] = "if (is_before(n)) { SWAP }",
    ["a branch in a helper"] = "out[i] += swap_before(n, s);",
    ["a helper's parameter"] = "out[i] += swap_if(s, i < n);",
    ["a parameter that is passed on"] = "out[i] += swap_unless(i >= n, s);",
    ["a flag that is set under a branch"] = "int in = 0; if (i < n) in = 1; if (in) { SWAP }",
    ["a flag that is set after `&&`"] = "int in = 0; i < n && in++; if (in) { SWAP }",
    ["a flag that may be replaced"] = "int in = i < n; if (n < 0) in = 0; if (in) { SWAP }",
    ["a count of turns"] = "int t = 0; for (;;) { if (i + 8 * t >= n) break; t++; } if (t) { SWAP }",
    ["a value of the turn before"] = "for (int t = 0, in = 0; t < 2; t++) { if (in) { SWAP } in = i < n; }",
    ["a value stored through a pointer"] = "int in = 0, *p = &in; *p = i < n; if (in) { SWAP }",
    ["a private array"] = "int in[1] = {0}; in[0] = i < n; if (in[0]) { SWAP }",
    ["a moved pointer"] = "numbers += i; if (*numbers <= n) { SWAP }",
    ["a scan"] = "if (ka_group_scan(add, 1) + 4 * ka_group(0) <= n) { SWAP }",
    ["an atomic's result"] = "s[l] = 0; ka_barrier(); const int t = atomic_inc(&s[0]); ka_barrier(); if (t + 4 * ka_group(0) < n) { SWAP }",
  } do
    it("reports a group that parts ways at " .. name .. ", and no other #grind", function()
      local k = ka.kernel([[
        #define SWAP s[l] = i + 1; ka_barrier(); if (l < 4) out[i] += s[l ^ 1]; ka_barrier();
        bool is_before(int n) { return ka_index() < n; }
        int swap_before(int n, local int *s) {
          int v = 0;
          if (ka_index() < n) { s[ka_local(0)] = ka_index() + 1; ka_barrier(); v = s[ka_local(0) ^ 1]; }
          return v;
        }
        int swap_if(local int *s, bool wanted) {
          int v = 0;
          if (wanted) { s[ka_local(0)] = ka_index() + 1; ka_barrier(); v = s[ka_local(0) ^ 1]; }
          return v;
        }
        int swap_within(local int *s, int n) {
          const int i = ka_index();
          for (int k = 0; k < n; k++) { if (i >= n) return 0; if (k) break; }
          return swap_if(s, true);
        }
        int swap_unless(bool skip, local int *s) { return swap_if(s, !skip); }
        kernel void k(global int *out, global const int *numbers, int n) {
          local int s[4];
          const int i = ka_index(), l = ka_local(0);
        ]] .. body .. "}", { group = 4 })
      local out, numbers = ka.zeros(8, "i32"), ka.array(list(8), "i32")
      refuses(function()
        k(out, numbers, 6)
        ka.sync()
      end, "kernel 'k': the items of a group disagree on `", "around the accesses")
      assert.array_equal({ 2, 1, 4, 3, 0, 0, 0, 0 }, out)
      k(out, numbers, 8)
      assert.array_equal({ 4, 2, 8, 6, 6, 5, 8, 7 }, out)
    end)
  end

  it("tests no condition that is surely the same for the group", function()
    local k = ka.kernel(
      [[
      void fold(local int *s, int l, int width) {
        for (int step = width / 2; step > 0; step /= 2) { if (l < step) s[l] += s[l + step]; ka_barrier(); }
      }
      kernel void k(global int *out, int n) {
        local int shared, s[4];
        fold(s, ka_local(0), KA_GROUP_SIZE);
        if (ka_local(0) == 0) shared = n;
        ka_barrier();
        switch (shared) { case 1: ka_barrier(); }
        if (ka_group_reduce(add, (int)ka_index()) > n) ka_barrier();
        for (int j = 0; j < n; j++) if (j == ka_local(0)) break;
        if (ka_local(0)) goto together;
        out[ka_index()] = 2;
      together:
        for (int step = ka_group_size(0) + ka_group(0); step > n; step /= 2) ka_barrier();
        for (int turn = 0; turn < n; turn++) { ka_barrier(); if (ka_local(0)) continue; }
        for (int turn = 0; turn < n; turn++) if (turn % 2) { if (ka_local(0)) continue; } else ka_barrier();
        do { ka_barrier(); if (ka_local(0)) continue; } while (n < 0);
        switch (n) { case 1: if (ka_local(0)) break; out[ka_index()] = 3; break; case 2: ka_barrier(); }
        if (n > 0) ka_barrier(); else if (ka_local(0)) out[ka_index()] = 1;
      }]],
      { group = 4 }
    )
    assert.equal(0, kernels.tested_conditions(k, ka.zeros(8, "i32"), 1))
  end)

  -- In each body, the three groups take that many turns.
  for name, case in pairs {
    ["a helper's sum in a nested break"] = {
      "for (int t = 0;; t++) { TURN if (t % 2 == 0) { if (total(l + t) > 20) break; } }",
      { 5, 5, 5 },
    },
    ["a helper's sum before `&&`"] = {
      "for (int t = 0, done = 0; !done && total(l); t++) { TURN done = total(l + t) > 10; }",
      { 3, 3, 3 },
    },
    ["a switch on its row"] = {
      "switch (ka_index() / 4) { case 0: if (l) out[ka_index()] = 0; TURN case 1: TURN break; }",
      { 2, 1, 0 },
    },
    ["a counter that held the item's place"] = {
      "int k = l; s[k] = 0; for (k = 0; k < 5; k++) { if (k) { if (k % 2) continue; } TURN }",
      { 3, 3, 3 },
    },
  } do
    it("runs a group that agrees on " .. name .. " #grind", function()
      local out = ka.zeros(12, "i32")
      ka.kernel([[
        #define TURN { s[l] = v; ka_barrier(); v = s[(l + 1) % 4] + 10; ka_barrier(); }
        int total(int v) { return ka_group_reduce(add, v); }
        kernel void k(global int *out) {
          local int s[4];
          const int l = ka_local(0);
          int v = l;
        ]] .. case[1] .. "out[ka_index()] = v; }", { group = 4 })(out)
      local expected = list(12, function(i)
        local turns = case[2][math.ceil(i / 4)]
        return (i - 1 + turns) % 4 + 10 * turns
      end)
      assert.array_equal(expected, out)
    end)
  end

  it("keeps branches on the item within a choice that the group may jump out of #grind", function()
    local out = ka.zeros(16, "i32")
    ka.kernel(
      [[
      kernel void k(global int *out, int n) {
        local int s[8];
        const int i = ka_index(), l = ka_local(0), g = ka_group(0);
        int v = l;
        for (int t = 0; t < n - 1; t++) {
          if (g % 2 == 1) {
            if ((n + t) % 3 == 1) {
              if (g % 2 == 0) break;
              if (l < 5) out[i] = v = v * 3 % 1001;
            } else {
              s[l] = v; ka_barrier(); v = s[(l + 1) % 8] + 1; ka_barrier();
              if (l < 4) out[i] = v = v * 3 % 1001;
            }
          }
        }
        out[i] = v;
      }]],
      { group = 8 }
    )(out, 5)
    assert.array_equal({ 0, 1, 2, 3, 4, 5, 6, 7, 354, 435, 192, 75, 10, 3, 8, 91 }, out)
  end)

  for name, body in pairs {
    ["continue"] = "for (int t = 0; t < n; t++) { if ((g + t) % 3 == 0) { STEP if (l % 2) continue; } OWN }",
    ["return"] = "if (g % 2) { STEP out[i] = v; if (l % 2) return; } OWN",
    ["branch in a case"] = [[for (int t = 0; t < n; t++) for (int u = 1; u < n; u++) {
      switch (i / 8 % 3) { case 0: STEP OWN break; case 2: OWN } STEP }]],
    ["leave a case"] = "switch (g) { case 0: STEP if (l % 2) break; OWN break; case 1: OWN break; case 2: STEP }",
    ["leave a switch"] = [[for (int t = 0; t < n; t++) {
      switch ((g + t) % 3) { case 1: if (t) { STEP if (l == 1) continue; else if (l == 0) break; v += 7; } } OWN }]],
  } do
    it("lets some items " .. name .. " after a barrier in a branch #grind", function()
      local function result(step)
        local out = ka.zeros(32, "i32")
        ka.kernel([[
          #define OWN if (l < 3) out[i] = v *= 3;
          kernel void k(global int *out, int n) {
            local int s[8];
            const int i = ka_index(), l = ka_local(0), g = ka_group(0);
            int v = l;
          ]] .. body .. " out[i] = v; }", { group = 8, defines = { STEP = step } })(out, 4)
        return out
      end
      local waiting = "s[l ^ 1] = v; ka_barrier(); v = s[l ^ 1] + 1; ka_barrier();"
      assert.array_equal(result "v++;", result(waiting))
    end)
  end

  it("follows a difference through any number of variables", function()
    local declarations, steps = {}, {}
    for i = 1, 100 do
      declarations[i], steps[i] = ("int v%d = 0;"):format(i), ("v%d = v%d;"):format(i, i + 1)
    end
    local text =
      "kernel void k(global int *out) { %s int v101 = ka_index(); for (;;) { %s if (v1) break; ka_barrier(); } }"
    local k = ka.kernel(text:format(table.concat(declarations), table.concat(steps)), { group = 4 })
    assert.equal(1, kernels.tested_conditions(k, ka.zeros(4, "i32")))
  end)

  local function refuses_body(body, options, ...)
    local text = "void wait(void) { barrier(CLK_LOCAL_MEM_FENCE); }"
      .. "int own(int v) { wait(); if (v) return 1; return 0; }\nkernel void k(global int *x) {\n"
      .. body
      .. "}"
    refuses(function()
      ka.kernel(text, options)(ka.zeros(10, "i32"))
    end, ...)
  end

  it("is refused without ka_active() or a group that divides the range", function()
    refuses_body("ka_barrier();", { group = 4 }, "ka_active()", "divides the range {10}", "{4}")
    refuses_body("wait();", {}, "ka_active()", "`group`")
    refuses_body("x[0] = ka_group_reduce(add, 1);", { group = 3 }, "ka_active()")
    refuses_body("x[0] = ka_shfl(1, 0);", { group = 3 }, "ka_active()")
  end)

  it("is refused on PoCL 3 if only some items fall through a switch with one", function()
    local device = ka.device()
    if not (device.platform:find "Portable" and device.driver:find "^3%.") then
      return pending "other drivers compile it"
    end
    local body = "switch (x[0]) { case 0: wait(); if (ka_local(0)) break; case 1: x[1] = 1; }"
    refuses_body(body, { group = 5 }, "fall through", "`break`")
  end)

  it("is refused if it may return before one", function()
    refuses_body(
      "if (!ka_active()) return;\nka_barrier();",
      { group = 4 },
      ":3:",
      "may not return",
      "if (ka_active())"
    )
    refuses_body("for (;;) { wait(); if (x[0]) return; }", { group = 5 }, "may not return")
    refuses_body("\n#define BAIL return\nif (x[0]) BAIL; wait();", { group = 5 }, "may not return")
  end)

  it("is refused if only some items can reach one", function()
    refuses_body("if (ka_active()) { wait(); }", { group = 4 }, "every item", "ka_active()")
    refuses_body(
      "const bool in = ka_active(); for (int i = 0; i < 3; i++) { if (!in) continue; wait(); }",
      { group = 4 },
      "every item"
    )
    refuses_body(
      "x[0] = ka_index() < 7 ? ka_group_reduce(add, 1) : 0;",
      { group = 5 },
      "every item"
    )
    refuses_body("if (ka_local_index() < 2) ka_barrier();", { group = 5 }, "every item")
  end)

  for name, body in pairs {
    ["a choice"] = "x[0] = x[ka_index()] ? ka_group_reduce(add, 1) : 0;",
    ["an `&&`"] = "if (x[ka_index()] && x[0] && ka_group_reduce(add, 1)) x[0] = 1;",
    ["a choice on a helper's result"] = "x[0] = own(x[ka_index()]) ? ka_group_reduce(add, 1) : 0;",
  } do
    it("is refused if " .. name .. " that cannot be tested may part the group", function()
      refuses_body(body, { group = 5 }, ":3:", "every item", "use an `if`")
    end)
  end
end)
