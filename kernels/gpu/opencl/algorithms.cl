// A prefix sum and a radix sort. Each thread goes through a stretch of kStretch elements in order,
// which makes the sort stable.

INLINE int StretchEnd(int count) { return min((GlobalThread() + 1L) * kStretch, (long)count); }

KERNEL(kThreads) SumStretches(global const ulong* values, int count, global ulong* sums) {
  if (GlobalThread() > (count - 1) / kStretch) return;
  ulong sum = 0;
  for (int i = GlobalThread() * kStretch; i < StretchEnd(count); ++i) sum += values[i];
  sums[GlobalThread()] = sum;
}

// Replaces each value by the sum of those before it. before[s] must be the sum of all values ahead
// of stretch s; before[0] is not read.
KERNEL(kThreads) ScanStretches(global ulong* values, int count, global const ulong* before) {
  if (GlobalThread() > (count - 1) / kStretch) return;
  ulong sum = GlobalThread() > 0 ? before[GlobalThread()] : 0;
  for (int i = GlobalThread() * kStretch; i < StretchEnd(count); ++i) {
    const ulong value = values[i];
    values[i] = sum;
    sum += value;
  }
}

// Writes histogram[digit][stretch]: how many keys of each stretch have each digit.
KERNEL(kThreads)
CountDigits(global const uint* keys, int count, int shift, global ulong* histogram) {
  const int stretches = (count - 1) / kStretch + 1;
  if (GlobalThread() >= stretches) return;
  int counts[kDigits] = {0};
  for (int i = GlobalThread() * kStretch; i < StretchEnd(count); ++i)
    ++counts[(keys[i] >> shift) % kDigits];
  for (int digit = 0; digit < kDigits; ++digit)
    histogram[digit * stretches + GlobalThread()] = counts[digit];
}

KERNEL(kThreads)
ScatterByDigit(global const uint* keys, global const ulong* values, global uint* dealt_keys,
               global ulong* dealt_values, int count, int shift, global const ulong* starts) {
  const int stretches = (count - 1) / kStretch + 1;
  if (GlobalThread() >= stretches) return;
  int next[kDigits];
  for (int digit = 0; digit < kDigits; ++digit)
    next[digit] = starts[digit * stretches + GlobalThread()];
  for (int i = GlobalThread() * kStretch; i < StretchEnd(count); ++i) {
    const int place = next[(keys[i] >> shift) % kDigits]++;
    dealt_keys[place] = keys[i];
    dealt_values[place] = values[i];
  }
}
