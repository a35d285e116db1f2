KERNEL(kSpendingThreads) SpendFmas(double factor, global double* out) {
  double8 chains = (double8)(0, 1, 2, 3, 4, 5, 6, 7) + Thread();
#pragma unroll 16
  for (int step = 0; step < kSteps; ++step) chains = fma(chains, factor, factor);
  out[GlobalThread()] = dot(chains.lo, chains.hi);
}
