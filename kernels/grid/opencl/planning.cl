// The kernels that build a plan; ../gpu/planning.h describes each. A thread handles one task, or in
// FindStarts one binary search.

// A task, with what the tables say of it.
typedef struct {
  global const Task* task;
  global const Lattice* lattice;
  int a, b;
  double za, zb;
  Shape shape;
  int part;
  bool is_sphere;
} TaskInfo;

INLINE TaskInfo InfoOf(const PlanArrays* arrays, int index) {
  const Tables* tables = &arrays->tables;
  global const Task* task = &arrays->tasks[index];
  const int a = tables->first_primitive[tables->first_set[task->iatom] + task->iset] + task->ipgf;
  const int b = tables->first_primitive[tables->first_set[task->jatom] + task->jset] + task->jpgf;
  const long offset = tables->blocks[task->block].offset;
  return (TaskInfo){
      .task = task,
      .lattice = &tables->lattices[task->level],
      .a = a,
      .b = b,
      .za = tables->primitives[a].zet,
      .zb = tables->primitives[b].zet,
      .shape = {tables->primitives[a].momenta, tables->primitives[b].momenta},
      .part = offset < tables->core_offsets.begin || offset >= tables->core_offsets.end,
      .is_sphere = !tables->orthorhombic || task->border_mask != 0};
}

INLINE Footprint FootprintOf(const Tables* tables, TaskInfo info) {
  Footprint footprint = Place(info.task, vload3(info.task->iatom, tables->atom_positions), info.za,
                              info.zb, info.lattice, info.is_sphere);
  footprint.degree = info.shape.a.max + info.shape.b.max;
  if (footprint.outline.pitch != 0) {
    footprint.outline.stencil =
        tables->first_stencil[footprint.level * kStencilsPerLevel +
                              RadiusInSteps(info.lattice, info.task->radius)];
  }
  return footprint;
}

INLINE int GroupIdOf(TaskInfo info) {
  const Momenta a = info.shape.a, b = info.shape.b;
  const int ids = NumPlanar(kMaxL);
  return (info.part * ids + NumPlanar(a.max - 1) + a.min) * ids + NumPlanar(b.max - 1) + b.min;
}

INLINE uint PlaceKey(const Tables* tables, TaskInfo info) {
  const Footprint footprint = FootprintOf(tables, info);
  const int band = 4 * info.part + 2 * info.is_sphere + (footprint.degree > kMaxLowDegree);
  uint key = band * kMaxLevels + footprint.level;
  for (int bit = kPlaceBits / 3; bit > 0; --bit) {
    for (int d = 0; d < 3; ++d) key = key << 1 | (footprint.corner[d] >> bit & 1);
  }
  return key;
}

KERNEL(kPlanningThreads)
WriteKeys(PackedPlanArrays packed, uchar order, global uint* keys, global ulong* values) {
  const PlanArrays arrays = UnpackPlanArrays(packed);
  const int i = GlobalThread();
  if (i >= arrays.num_tasks) return;
  const TaskInfo info = InfoOf(&arrays, i);
  keys[i] = order == kByGroup   ? arrays.group_of_id[GroupIdOf(info)]
            : order == kByBlock ? info.task->block
                                : PlaceKey(&arrays.tables, info);
  values[i] = i;
}

INLINE Pair PairOf(const Tables* tables, TaskInfo info) {
  global const Task* task = info.task;
  const double fa = info.za / (info.za + info.zb), fb = info.zb / (info.za + info.zb);
  const double3 r = vload3(0, task->rab);
  return (Pair){.from_a = {fb * r.x, fb * r.y, fb * r.z},
                .from_b = {-fa * r.x, -fa * r.y, -fa * r.z},
                .za = info.za,
                .zb = info.zb,
                .overlap = exp(-info.za * fb * dot(r, r)),
                .block_offset = tables->blocks[task->block].offset,
                .a = info.a,
                .b = info.b,
                .level = task->level,
                .weight = task->iatom == task->jatom ? 1 : 2,
                .swapped = task->iatom > task->jatom};
}

INLINE Summand SummandOf(const PlanArrays* arrays, TaskInfo info, Slot slot) {
  Summand summand = {FirstCab(arrays->by_shape, slot), IndexOf(arrays->by_shape, slot)};
#pragma unroll
  for (int place = 0; place < 2; ++place) {
    const bool is_b = (info.task->iatom > info.task->jatom) == (place == 0);
    global const Primitive* primitive = &arrays->tables.primitives[is_b ? info.b : info.a];
    summand.strides[place] = is_b ? 1 : SizeOf(info.shape.b);
    summand.by_function[place] = primitive->by_function;
    summand.first_sgf[place] = primitive->first_sgf;
    summand.nsgf[place] = primitive->nsgf;
  }
  return summand;
}

KERNEL(kPlanningThreads)
WriteRecords(PackedPlanArrays packed, uchar order, global uint* keys, global ulong* values) {
  const PlanArrays arrays = UnpackPlanArrays(packed);
  const int i = GlobalThread();
  if (i >= arrays.num_tasks) return;
  const TaskInfo info = InfoOf(&arrays, values[i]);
  global Slot* slot = &arrays.slots[values[i]];
  if (order == kByGroup) {
    arrays.pairs[i] = PairOf(&arrays.tables, info);
    *slot = (Slot){keys[i], i - arrays.by_shape.groups[keys[i]].first_task};
  } else if (order == kByBlock) {
    arrays.summands[i] = SummandOf(&arrays, info, *slot);
  } else {
    global PlacedTask* placed = &arrays.placed[i];
    placed->footprint = FootprintOf(&arrays.tables, info);
    placed->slot = *slot;
    for (int d = 0; d < 3; ++d)
      placed->damping[d] = exp(-2 * (info.za + info.zb) * info.lattice->metric[d][d]);
  }
}

// An iterator over the tiles along one axis that the periodic images of a task meet.
typedef struct {
  Range box, window;
  int period, edge;
  int corner, tile;
  Range indices;  // The indices that the current image covers.
  int origin;     // The offset of the tile's origin.
  Range offsets;  // The offsets in the tile that the task may touch.
} TileIterator;

INLINE TileIterator Cross(const Footprint* footprint, global const Lattice* lattice, int axis) {
  const Range box = footprint->box[axis];
  const int period = lattice->npts_global[axis];
  return (TileIterator){
      .box = box,
      .window = Window(footprint->border_mask, lattice, axis),
      .period = period,
      .edge = axis == 2 ? kTileDepth : kTileEdge,
      .corner = Wrap(footprint->corner[axis] + box.first, period) - box.first + period,
      .indices = {0, -1}};
}

INLINE bool NextTile(TileIterator* at) {
  ++at->tile;
  while (IsEmpty(at->indices) || at->tile * at->edge > at->indices.last) {
    at->corner -= at->period;
    if (at->corner + at->box.last < 0) return false;
    at->indices = Overlap(Moved(at->box, at->corner), at->window);
    at->tile = at->indices.first / at->edge;
  }
  const Range covered = Moved((Range){0, at->edge - 1}, at->tile * at->edge);
  at->origin = covered.first - at->corner;
  at->offsets = Moved(Overlap(covered, at->indices), -at->corner);
  return true;
}

// OpenCL's collocate sweep takes whole tiles, so these visits have no mask of chunks.
KERNEL(kPlanningThreads)
FindVisits(PackedPlanArrays packed, global const uint* place_keys, int writes, global uint* keys,
           global ulong* values) {
  const PlanArrays arrays = UnpackPlanArrays(packed);
  const int i = GlobalThread();
  if (i >= arrays.num_tasks) return;
  const Footprint footprint = arrays.placed[i].footprint;
  global const Lattice* lattice = &arrays.tables.lattices[footprint.level];
  const int2 tiles = (vload2(0, lattice->npts_local) + kTileEdge - 1) / kTileEdge;
  const uint band = (place_keys[i] >> kPlaceBits) / kMaxLevels;
  global ulong* first_visit = &arrays.first_visits[IndexOf(arrays.by_shape, arrays.placed[i].slot)];
  ulong next = writes ? *first_visit : 0;

  for (TileIterator z = Cross(&footprint, lattice, 2); NextTile(&z);) {
    for (TileIterator y = Cross(&footprint, lattice, 1); NextTile(&y);) {
      for (TileIterator x = Cross(&footprint, lattice, 0); NextTile(&x);) {
        if (!MayTouch(footprint.outline, lattice->metric, arrays.tables.stencils,
                      (int3)(x.offsets.first, y.offsets.first, z.offsets.first),
                      (int3)(x.offsets.last, y.offsets.last, z.offsets.last))) {
          continue;
        }
        if (writes) {
          const int tile =
              arrays.first_tile[footprint.level] + (z.tile * tiles.y + y.tile) * tiles.x + x.tile;
          keys[next] = tile * kNumBands + band;
          values[next] = PackVisit(i, (int3)(x.origin, y.origin, z.origin));
        }
        ++next;
      }
    }
  }
  if (!writes) *first_visit = next;
}

KERNEL(kPlanningThreads)
FindStarts(global const uint* sorted_keys, int num_keys, int shift, int count, global int* starts) {
  if (GlobalThread() >= count) return;
  int low = 0;
  for (int high = num_keys; low < high;) {
    const int middle = low + (high - low) / 2;
    if (sorted_keys[middle] >> shift < (uint)GlobalThread()) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  starts[GlobalThread()] = low;
}
