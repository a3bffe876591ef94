// The error functions, for math_real.cl to include. They are within 8 ulp.

// (1 + 2a) exp(a^2) erfc(a) stays near 1, and is smooth in q = (a - 4) / (a + 4). The polynomial in
// q equals it at the Chebyshev points between a = 0 and the limit, past which erfc is 0.
KA_OVERLOAD KA_REAL ka_erfc_above_zero(KA_REAL a) {
#if KA_REAL_BITS == 32
  const float limit = 11, terms[] = {0.00470213547f, -0.0174682549f, 0.0369349199f, -0.0658379262f,
                                     0.0938627379f,  -0.101112769f,  0.0680809199f, 0.0153838032f,
                                     -0.139620675f,  1.23299508f};
#else
  const double limit = 28,
               terms[] = {-8.906208663934625e-09, -9.456271524915695e-09,  1.0181247475149971e-07,
                          5.883230632914436e-08,  -8.187662562915786e-07,  3.0994402010831546e-07,
                          5.706827475068264e-06,  -1.1232086023404734e-05, -2.4398609353512906e-05,
                          0.00015062567141369432, -0.00019925669640425623, -0.0007577743061693371,
                          0.005031969952329153,   -0.016197733895959854,   0.03716751554242076,
                          -0.06633036582729279,   0.09373283499798463,     -0.10103906603558063,
                          0.06809705425470212,    0.015379652102606133,    -0.13962111684056255,
                          1.2329951186255526};
#endif
  a = a > limit ? limit : a;
  const KA_REAL q = (a - 4) / (a + 4);
  KA_POLYNOMIAL(sum, q, terms)
  return sum / KA_FMA(a, 2, 1) * ka_exp_product(-a, a, 0);
}

KA_OVERLOAD KA_REAL ka_erfc(KA_REAL x) {
  const KA_REAL tail = ka_erfc_above_zero(KA_FABS(x));
  return x < 0 ? 2 - tail : tail;
}

// Below 1 it is 2 / sqrt(pi) times the sum of (-1)^n x^(2n + 1) / (n! (2n + 1)).
KA_OVERLOAD KA_REAL ka_erf(KA_REAL x) {
  const KA_REAL a = KA_FABS(x), square = x * x;
  KA_REAL sum = 0;
#pragma unroll
  for (int n = KA_PICK(10, 18); n > 0; n--)
    sum = KA_FMA(sum, square * (-1 / (KA_REAL)(n + 1)), 1 / (KA_REAL)(2 * n + 1));
  const KA_REAL near_zero = KA_FMA(-square, sum, 1) * KA_PICK(M_2_SQRTPI_F, M_2_SQRTPI) * a;
  return KA_COPYSIGN(a < 1 ? near_zero : 1 - ka_erfc_above_zero(a), x);
}
