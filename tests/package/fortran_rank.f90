! The Fortran side of test_fortran.py. It reads arrays from the file "in", and writes to "out".

program fortran_rank
  use, intrinsic :: iso_fortran_env, only: dp => real64, int64
  use rankmux
  implicit none (type, external)

  type(rankmux_client) :: client
  character(16) :: kind
  integer :: input, output

  call get_command_argument(1, kind)
  open (newunit=input, file="in", access="stream")
  open (newunit=output, file="out", access="stream", status="replace")
  call rankmux_connect(client)
  if (kind == "grid") call grid_work()
  if (kind == "multiply") call block_products()
  if (kind == "sparse") call sparse_product()
  if (kind == "triples") call triples()
  if (kind == "open") call open_shell()
  if (kind == "errors") call errors()
  call rankmux_disconnect(client)

contains

  subroutine get(values)
    real(dp), allocatable, intent(out) :: values(:)
    integer(int64) :: length
    read (input) length
    allocate (values(length))
    read (input) values
  end subroutine

  subroutine get_table(rows, table)
    integer, intent(in) :: rows
    real(dp), allocatable, intent(out) :: table(:, :)
    real(dp), allocatable :: values(:)
    call get(values)
    table = reshape(values, [rows, size(values)/rows])
  end subroutine

  integer function next_integer()
    real(dp), allocatable :: values(:)
    call get(values)
    next_integer = nint(values(1))
  end function

  subroutine grid_work()
    type(rankmux_basis), allocatable :: kinds(:)
    type(rankmux_level), allocatable :: levels(:)
    type(rankmux_task), allocatable :: tasks(:)
    type(rankmux_grid), allocatable :: grids(:)
    type(rankmux_task_list) :: list
    real(dp), allocatable :: t(:, :), positions(:, :), atom_kinds(:), firsts(:), values(:), pab(:)
    real(dp), allocatable :: forces(:, :)
    real(dp), pointer, contiguous :: hab(:)
    real(dp) :: virial(3, 3)
    integer, allocatable :: n(:, :)
    integer :: i, func
    logical :: orthorhombic

    orthorhombic = next_integer() /= 0
    i = next_integer()
    allocate (kinds(i))
    do i = 1, size(kinds)
      call get_table(5, t)
      n = nint(t)
      kinds(i)%sets = transfer(n, kinds(i)%sets, size(n, 2))
      call get_table(next_integer(), kinds(i)%sphi)
      call get(values)
      kinds(i)%zet = reshape(values, [size(values)/size(n, 2), size(n, 2)])
    end do
    call get_table(30, t)
    n = nint(t(:12, :))
    levels = [(rankmux_level(n(1:3, i), n(4:6, i), n(7:9, i), n(10:12, i), &
               reshape(t(13:21, i), [3, 3]), reshape(t(22:30, i), [3, 3])), i=1, size(t, 2))]
    call get_table(13, t)
    n = nint(t(:9, :))
    tasks = [(rankmux_task(n(1, i), n(2, i), n(3, i), n(4, i), n(5, i), n(6, i), n(7, i), n(8, i), &
                           n(9, i), t(10, i), t(11:13, i)), i=1, size(t, 2))]
    call get_table(3, positions)
    call get(atom_kinds)
    call get(firsts)
    call rankmux_task_list_create(client, list, levels, kinds, positions, nint(atom_kinds), &
                                  nint(firsts, int64), tasks, orthorhombic)

    allocate (grids(size(levels)))
    do i = 1, size(levels)
      call rankmux_allocate(client, grids(i), levels(i)%npts_local)
    end do
    func = next_integer()
    call get(pab)
    call rankmux_collocate(list, pab, grids, func)
    do i = 1, size(levels)
      write (output) grids(i)%values
      call get(values)
      grids(i)%values = reshape(values, levels(i)%npts_local)
    end do

    call get(pab)
    call rankmux_allocate(client, hab, size(pab, kind=int64))
    allocate (forces, mold=positions)
    call rankmux_integrate(list, grids, hab, pab, forces, virial)
    write (output) hab, forces, virial
    call rankmux_free(client, hab)
    call rankmux_free(client, grids(1))
    call rankmux_free(list)
  end subroutine

  subroutine block_products()
    real(dp), allocatable, target :: alpha(:), a(:), b(:), c(:), t(:, :)
    integer, allocatable :: n(:, :)
    type(rankmux_array) :: pack_a, pack_b, sums
    type(rankmux_request) :: requests(2)
    integer :: i, half

    call get(alpha)
    call get(a)
    call get(b)
    call get(c)
    call get_table(6, t)
    n = nint(t)
    call rankmux_pack_create(client, pack_a, a)
    call rankmux_pack_create(client, pack_b, b)
    call rankmux_array_create(client, sums, 1_int64)
    call rankmux_array_grow(sums, size(c, kind=int64))
    call rankmux_array_write(sums, c)
    do half = 1, 2
      call rankmux_multiply_async(alpha(1), pack_a, pack_b, sums, [(rankmux_multiply_task( &
        n(1, i), n(2, i), n(3, i), n(4, i), n(5, i), n(6, i)), i=half, size(n, 2), 2)], &
        requests(half))
    end do
    call rankmux_wait(requests(1))
    call rankmux_wait(requests(2))
    call rankmux_array_read(sums, c(:4))
    call rankmux_array_read(sums, c(size(c):5:-1), first=5_int64) ! Through a temporary.
    write (output) c(:4), c(size(c):5:-1)
  end subroutine

  subroutine sparse_product()
    type(rankmux_sparse_matrix) :: a, b, c
    type(rankmux_status) :: status
    integer(int64) :: flops

    a = rankmux_sparse_matrix([2, 1], [2, 1], reshape([1, 2, 1, 1], [2, 2]), &
                              symmetry=rankmux_symmetric)
    b = rankmux_sparse_matrix([1], [2, 1], reshape([1, 1, 1, 2], [2, 2]))
    call get(a%values)
    call get(b%values)
    call rankmux_sparse_multiply(client, 2.0_dp, a, b, 0.0_dp, c, transpose_b=.true., flops=flops)
    write (output) real(c%blocks, dp), c%values, real(flops, dp)
    call rankmux_sparse_multiply(client, 1.0_dp, a, b, 1.0_dp, c, transpose_b=.true., rows=[2, 3])
    call rankmux_sparse_multiply(client, 1.0_dp, a, b, 1.0_dp, c, status=status)
    write (output) c%values, real(status%code, dp)
  end subroutine

  subroutine triples()
    real(dp), allocatable :: ei(:), ea(:), t(:, :)
    complex(dp), allocatable :: z(:)
    type(rankmux_tensors) :: tensors, shared
    type(rankmux_energies), target :: sums
    type(rankmux_request) :: request
    real(dp) :: fraction
    integer(int64) :: grant
    integer :: which, part

    call get(ei)
    call get(ea)
    call rankmux_tensors_create(client, tensors, size(ei), size(ea), is_complex=.true.)
    call rankmux_tensors_write(tensors, rankmux_ei, ei)
    call rankmux_tensors_write(tensors, rankmux_ea, ea)
    do which = rankmux_tph, rankmux_vppph
      call get_table(2, t)
      z = cmplx(t(1, :), t(2, :), dp)
      call rankmux_tensors_write(tensors, which, z(:7))
      call rankmux_tensors_write(tensors, which, z(8:), first=8_int64)
    end do
    call rankmux_tensors_seal(tensors)
    call rankmux_tensors_grant(tensors, grant)
    call rankmux_tensors_open(client, shared, grant)
    call rankmux_free(tensors)
    do part = 1, 2
      if (part == 1) then
        call rankmux_triples(shared, sums, part, parts=2)
      else
        call rankmux_triples_async(shared, sums, request, part, parts=2)
        do while (.not. rankmux_ready(request))
        end do
        call rankmux_progress(request, fraction)
        if (fraction < 1) error stop "a request is ready, but not done"
        call rankmux_cancel(request) ! Too late.
        call rankmux_wait(request)
      end if
      write (output) sums%energy, real(sums%first_tuple, dp), real(sums%tuples, dp)
    end do
  end subroutine

  subroutine open_shell()
    integer, parameter :: order(*) = [rankmux_ei, rankmux_ea, rankmux_tph, rankmux_fph, &
                                      rankmux_tpphh, rankmux_vpphh, rankmux_vhhhp, rankmux_vppph]
    integer, parameter :: last(*) = [1, 1, 1, 1, 2, 2, 3, 3]
    type(rankmux_tensors) :: tensors
    type(rankmux_energies) :: sums
    real(dp), allocatable :: values(:)
    integer :: n, spins

    call rankmux_tensors_create(client, tensors, no=3, nv=4, no_beta=2, nv_beta=5)
    do n = 1, size(order)
      do spins = rankmux_alpha, last(n)
        call get(values)
        if (order(n) == rankmux_vppph .and. spins == rankmux_beta_alpha) then
          call rankmux_tensors_write(tensors, order(n), reshape(values, [5, 4, 5, 3]), spins=spins)
        else
          call rankmux_tensors_write(tensors, order(n), values, spins=spins)
        end if
      end do
    end do
    call rankmux_tensors_seal(tensors)
    call rankmux_triples(tensors, sums)
    write (output) sums%energy
  end subroutine

  subroutine errors()
    character(*), parameter :: line = "(i0, :, 1x, a)"
    real(dp), parameter :: values(3, 3) = 0
    type(rankmux_status) :: status
    type(rankmux_tensors) :: tensors
    type(rankmux_task_list) :: list
    type(rankmux_basis) :: kinds(1)
    type(rankmux_level) :: levels(0)
    type(rankmux_task) :: tasks(0)
    type(rankmux_grid) :: grids(0)

    call rankmux_tensors_create(client, tensors, no=2, nv=3)
    call rankmux_tensors_write(tensors, rankmux_tph, values(:2, :), status=status)
    print line, status%code, status%message
    call rankmux_tensors_write(tensors, rankmux_tph, [(0.0_dp, 1.0_dp)], status=status)
    print line, status%code, status%message
    call rankmux_tensors_write(tensors, rankmux_tph, values, first=0_int64, status=status)
    print line, status%code, status%message
    call rankmux_collocate(list, values(:, 1), grids, status=status)
    print line, status%code, status%message
    call rankmux_task_list_create(client, list, levels, kinds, values(:1, :), [1], [1_int64], &
                                  tasks, status=status)
    print line, status%code, status%message
    call rankmux_task_list_create(client, list, levels, kinds, values(:, :1), [1], [1_int64], &
                                  tasks, status=status)
    print line, status%code, status%message
    call rankmux_tensors_write(tensors, rankmux_tph, values(:, :2), status=status)
    print line, status%code
    call rankmux_tensors_seal(tensors) ! The others are missing.
  end subroutine
end program
