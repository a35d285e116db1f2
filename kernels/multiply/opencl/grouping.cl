// Sorts the tasks of a batch by C block, in the three steps of ../gpu/grouping.cu, with one thread
// for each task. Each batch has launches of its own, and `number` is its index in the Workspace.

INLINE bool IsSound(const Task* task, const DeviceBatch* batch) {
  const long m = task->m, n = task->n, k = task->k;
  return min(min(m, n), k) >= 0 && max(max(m, n), k) <= kMaxSize &&
         (double)(m * n) * k <= kMaxVolume && min(min(task->a, task->b), task->c) >= 0 &&
         task->a <= batch->lengths.a - m * k && task->b <= batch->lengths.b - n * k &&
         task->c <= batch->lengths.c - m * n;
}

INLINE bool IsEmpty(const Task* task) { return task->m == 0 || task->n == 0 || task->k == 0; }
INLINE int BucketOf(const DeviceBatch* batch, long offset) { return offset >> batch->bucket_shift; }

KERNEL(kGroupingThreads) Count(PackedDeviceBatch packed, int number, global Counters* counters) {
  const DeviceBatch batch = UnpackDeviceBatch(packed);
  if (GlobalThread() == 0 && number == 0) counters->refused = counters->block_items = 0;
  if (GlobalThread() >= batch.num_tasks) return;
  const Task task = batch.tasks[GlobalThread()];
  if (!IsSound(&task, &batch) || IsEmpty(&task)) return;
  batch.places[GlobalThread()] = atomic_inc(&batch.bucket_sizes[BucketOf(&batch, task.c)]);
}

// Every block adds up all bucket sizes for itself, which saves a launch.
KERNEL(kGroupingThreads) Scatter(PackedDeviceBatch packed, int number, global Counters* counters) {
  const DeviceBatch batch = UnpackDeviceBatch(packed);
  local int starts[kBuckets + 1], totals[kGroupingThreads];
  const int each = kBuckets / kGroupingThreads, first = Thread() * each;
  int total = 0;
#pragma unroll
  for (int i = 0; i < each; ++i) {
    starts[first + i] = total;
    total += batch.bucket_sizes[first + i];
  }
  totals[Thread()] = total;
  SyncThreads();
  int before = 0;
  for (int other = 0; other < Thread(); ++other) before += totals[other];
  for (int i = 0; i < each; ++i) starts[first + i] += before;
  if (Thread() == kGroupingThreads - 1) starts[kBuckets] = before + total;
  SyncThreads();
  for (int i = GlobalThread(); i <= kBuckets; i += get_global_size(0))
    batch.bucket_starts[i] = starts[i];

  if (GlobalThread() >= batch.num_tasks) return;
  const Task task = batch.tasks[GlobalThread()];
  if (!IsSound(&task, &batch)) {
    atomic_or(&counters->refused, 1U << number);
  } else if (!IsEmpty(&task)) {
    batch.entries[starts[BucketOf(&batch, task.c)] + batch.places[GlobalThread()]] =
        (Entry){task.c * kMaxTasks + GlobalThread(), task.k};
  }
}

// Whether another C block starts inside the block of `task`, which has num_terms tasks.
INLINE bool OverlapsAnotherBlock(const DeviceBatch* batch, const Task* task, int num_terms) {
  const long end = task->c + (long)task->m * task->n;
  const int first = batch->bucket_starts[BucketOf(batch, task->c)];
  const int last = batch->bucket_starts[BucketOf(batch, end - 1) + 1];
  if (last - first == num_terms) return false;
  int inside = 0;
  for (int i = first; i < last; ++i) {
    const long start = batch->entries[i].key / kMaxTasks;
    inside += task->c <= start && start < end;
  }
  return inside != num_terms;
}

KERNEL(kGroupingThreads)
Rank(PackedDeviceBatch packed, int number, global Counters* counters, global Item* items) {
  const DeviceBatch batch = UnpackDeviceBatch(packed);
  for (int i = GlobalThread(); i < kBuckets; i += get_global_size(0)) batch.bucket_sizes[i] = 0;
  if (GlobalThread() >= batch.bucket_starts[kBuckets]) return;
  const ulong key = batch.entries[GlobalThread()].key;
  const Task task = batch.tasks[key % kMaxTasks];

  const int bucket = BucketOf(&batch, task.c), first = batch.bucket_starts[bucket];
  int position = first, representative = 0, num_terms = 0;
  ulong begin = 0, columns = 0;
#pragma unroll 8
  for (int i = first; i < batch.bucket_starts[bucket + 1]; ++i) {
    const Entry other = batch.entries[i];
    position += other.key < key;
    if ((other.key ^ key) >= kMaxTasks) continue;
    begin += other.key < key ? other.k : 0;
    columns += other.k;
    representative = other.key % kMaxTasks;
    ++num_terms;
  }
  batch.terms[position] = (Term){batch.a + task.a, batch.b + task.b, begin, begin + task.k};
  if (batch.tasks[representative].m != task.m || batch.tasks[representative].n != task.n ||
      columns > kMaxColumns || (begin == 0 && OverlapsAnotherBlock(&batch, &task, num_terms))) {
    atomic_or(&counters->refused, 1U << number);
  } else if (begin == 0) {
    // The C block gets a fraction of kTileItems that is its fraction of the batch's tasks.
    const int tiles = DivideRoundingUp(task.m, kTileSide) * DivideRoundingUp(task.n, kTileSide);
    const int count = min(tiles, 1 + kTileItems * num_terms / batch.num_tasks);
    global Item* item = items + atomic_add(&counters->block_items, count);
    for (int tile = 0; tile < count; ++tile) {
      item[tile] = (Item){.terms = &batch.terms[position],
                          .c = batch.c + task.c,
                          .alpha = batch.alpha,
                          .num_terms = num_terms,
                          .columns = columns,
                          .m = task.m,
                          .n = task.n,
                          .first_tile = tile,
                          .tiles = tiles,
                          .tile_stride = count,
                          .batch = number};
    }
  }
}
