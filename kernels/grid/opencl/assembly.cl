// The sums of ../assembly.h. One thread owns each element of a result, and adds its terms in a
// fixed order.

// Sums the tasks of each block into hab and into the block's gradient. A thread block takes a
// Piece.
KERNEL(kSumThreads) SumBlocks(PackedDeviceCall packed, int first_piece, IntegrateLayout layout) {
  const DeviceCall call = UnpackDeviceCall(packed);
  const Piece piece = call.list->pieces[first_piece + BlockX()];
  const Block block = call.list->tables.blocks[piece.block];
  global const Summand* summands = call.list->summands + block.first_task;

  const int element = piece.first_element + Thread();
  if (element < block.nsgf[0] * block.nsgf[1]) {
    const int first = element % block.nsgf[0], second = element / block.nsgf[0];
    double sum = 0;
    for (int i = 0; i < block.num_tasks; ++i) {
      const Summand s = summands[i];
      const int mu = first - s.first_sgf[0], nu = second - s.first_sgf[1];
      if (mu < 0 || mu >= s.nsgf[0] || nu < 0 || nu >= s.nsgf[1]) continue;
      sum += Contract(call.list->tables.weights, s.by_function[0] + mu, s.by_function[1] + nu,
                      call.results + layout.cab + s.first_cab, (int2)(s.strides[0], s.strides[1]));
    }
    call.results[layout.hab + block.offset + element] = sum;
  }

  if (call.quantity.gradient_degree == 0 || element >= kGradientElements) return;
  global const double* by_task = call.results + layout.task_gradients + element;
  double sum = 0;
#pragma unroll 4
  for (int i = 0; i < block.num_tasks; ++i)
    sum += by_task[(long)kGradientElements * summands[i].task];
  call.results[layout.block_gradients + (long)kGradientElements * piece.block + element] = sum;
}

// A thread for each of an atom's three forces and nine elements of the virial. An atom's virial is
// that of the blocks whose first atom it is.
KERNEL(kSumThreads) SumAtoms(PackedDeviceCall packed, int num_atoms, IntegrateLayout layout) {
  const DeviceCall call = UnpackDeviceCall(packed);
  global const Tables* tables = &call.list->tables;
  const int atom = GlobalThread() / 12, i = GlobalThread() % 12;
  if (atom >= num_atoms) return;
  global const Gradient* by_block = (global const Gradient*)(call.results + layout.block_gradients);
  double sum = 0;
  for (int n = tables->first_atom_block[atom]; n < tables->first_atom_block[atom + 1]; ++n) {
    global const Gradient* gradient = &by_block[tables->atom_blocks[n] / 2];
    const int place = tables->atom_blocks[n] % 2;
    sum += i < 3 ? gradient->forces[place][i] : place == 0 ? gradient->virial[i / 3 - 1][i % 3] : 0;
  }
  call.results[i < 3 ? 3 * atom + i : layout.atom_virials + 9L * atom + i - 3] = sum;
}

KERNEL(9) SumVirial(PackedDeviceCall packed, int num_atoms, IntegrateLayout layout) {
  const DeviceCall call = UnpackDeviceCall(packed);
  double sum = 0;
  for (long atom = 0; atom < num_atoms; ++atom)
    sum += call.results[layout.atom_virials + 9 * atom + Thread()];
  call.results[layout.virial + Thread()] = sum;
}
