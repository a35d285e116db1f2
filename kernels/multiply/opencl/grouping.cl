// Sorts the tasks of a batch by C block, in the three steps of ../gpu/grouping.cu. `number` is the
// job's in its launch.

INLINE bool IsSound(const Task* task, const Job* job) {
  const long m = task->m, n = task->n, k = task->k;
  return min(min(m, n), k) >= 0 && max(max(m, n), k) <= kMaxSize &&
         (double)(m * n) * k <= kMaxVolume && min(min(task->a, task->b), task->c) >= 0 &&
         task->a <= job->lengths.a - m * k && task->b <= job->lengths.b - n * k &&
         task->c <= job->lengths.c - m * n;
}

INLINE bool IsEmpty(const Task* task) { return task->m == 0 || task->n == 0 || task->k == 0; }
INLINE int BucketOf(const Job* job, long offset) { return offset >> job->bucket_shift; }

KERNEL(kGroupingThreads) Count(PackedJob packed, int number, global Tally* tally) {
  const Job job = UnpackJob(packed);
  if (GlobalThread() == 0 && number == 0) tally->refused = tally->block_items = 0;
  if (GlobalThread() >= job.num_tasks) return;
  const Task task = job.tasks[GlobalThread()];
  if (!IsSound(&task, &job) || IsEmpty(&task)) return;
  job.places[GlobalThread()] = atomic_inc(&job.bucket_sizes[BucketOf(&job, task.c)]);
}

// Every block adds up all bucket sizes for itself, which saves a launch.
KERNEL(kGroupingThreads) Scatter(PackedJob packed, int number, global Tally* tally) {
  const Job job = UnpackJob(packed);
  local int starts[kBuckets + 1], totals[kGroupingThreads];
  const int each = kBuckets / kGroupingThreads, first = Thread() * each;
  int total = 0;
#pragma unroll
  for (int i = 0; i < each; ++i) {
    starts[first + i] = total;
    total += job.bucket_sizes[first + i];
  }
  totals[Thread()] = total;
  SyncThreads();
  int before = 0;
  for (int other = 0; other < Thread(); ++other) before += totals[other];
  for (int i = 0; i < each; ++i) starts[first + i] += before;
  if (Thread() == kGroupingThreads - 1) starts[kBuckets] = before + total;
  SyncThreads();
  for (int i = GlobalThread(); i <= kBuckets; i += get_global_size(0))
    job.bucket_starts[i] = starts[i];

  if (GlobalThread() >= job.num_tasks) return;
  const Task task = job.tasks[GlobalThread()];
  if (!IsSound(&task, &job)) {
    atomic_or(&tally->refused, 1U << number);
  } else if (!IsEmpty(&task)) {
    job.entries[starts[BucketOf(&job, task.c)] + job.places[GlobalThread()]] =
        (Entry){task.c * kMaxTasks + GlobalThread(), task.k};
  }
}

// Whether another C block starts inside this one, which has so many tasks.
INLINE bool IsEntered(const Job* job, const Task* task, int num_terms) {
  const long end = task->c + (long)task->m * task->n;
  const int first = job->bucket_starts[BucketOf(job, task->c)];
  const int last = job->bucket_starts[BucketOf(job, end - 1) + 1];
  if (last - first == num_terms) return false;
  int inside = 0;
  for (int i = first; i < last; ++i) {
    const long start = job->entries[i].key / kMaxTasks;
    inside += task->c <= start && start < end;
  }
  return inside != num_terms;
}

KERNEL(kGroupingThreads)
Rank(PackedJob packed, int number, global Tally* tally, global Item* items) {
  const Job job = UnpackJob(packed);
  for (int i = GlobalThread(); i < kBuckets; i += get_global_size(0)) job.bucket_sizes[i] = 0;
  if (GlobalThread() >= job.bucket_starts[kBuckets]) return;
  const ulong key = job.entries[GlobalThread()].key;
  const Task task = job.tasks[key % kMaxTasks];

  const int bucket = BucketOf(&job, task.c), first = job.bucket_starts[bucket];
  int position = first, fellow = 0, num_terms = 0;
  ulong begin = 0, columns = 0;
#pragma unroll 8
  for (int i = first; i < job.bucket_starts[bucket + 1]; ++i) {
    const Entry other = job.entries[i];
    position += other.key < key;
    if ((other.key ^ key) >= kMaxTasks) continue;
    begin += other.key < key ? other.k : 0;
    columns += other.k;
    fellow = other.key % kMaxTasks;
    ++num_terms;
  }
  job.terms[position] = (Term){job.a + task.a, job.b + task.b, begin, begin + task.k};
  if (job.tasks[fellow].m != task.m || job.tasks[fellow].n != task.n || columns > kMaxColumns ||
      (begin == 0 && IsEntered(&job, &task, num_terms))) {
    atomic_or(&tally->refused, 1U << number);
  } else if (begin == 0) {
    // The block's share of the items that spread tiles is its share of the tasks.
    const int tiles = DivideRoundingUp(task.m, kTileSide) * DivideRoundingUp(task.n, kTileSide);
    const int count = min(tiles, 1 + kTileItems * num_terms / job.num_tasks);
    global Item* item = items + atomic_add(&tally->block_items, count);
    for (int tile = 0; tile < count; ++tile) {
      item[tile] = (Item){.terms = &job.terms[position],
                          .c = job.c + task.c,
                          .alpha = job.alpha,
                          .num_terms = num_terms,
                          .columns = columns,
                          .m = task.m,
                          .n = task.n,
                          .first_tile = tile,
                          .tiles = tiles,
                          .tile_stride = count,
                          .job = number};
    }
  }
}
