! Grid work, block products and triples, in one process.
!
!   gfortran $(pkg-config --variable=fortran_module rankmux) mini_app.f90 \
!     $(pkg-config --libs rankmux)
!   rankmux run -- ./a.out

program mini_app
  use, intrinsic :: iso_fortran_env, only: dp => real64, int64
  use rankmux
  implicit none (type, external)

  character(*), parameter :: line = "(a, 1x, g0)"
  type(rankmux_client) :: client

  call rankmux_connect(client)
  call grid_work()
  call block_products()
  call triples()
  call rankmux_disconnect(client) ! It frees all that the client has made.

contains

  ! A row of atoms with one s function each.
  subroutine grid_work()
    real(dp), parameter :: step = 0.25_dp, unit(3, 3) = reshape([1, 0, 0, 0, 1, 0, 0, 0, 1], [3, 3])
    type(rankmux_level) :: level
    type(rankmux_basis) :: basis
    type(rankmux_task) :: tasks(4)
    type(rankmux_task_list) :: list
    type(rankmux_grid) :: grids(1)
    real(dp) :: positions(3, 4), pab(4), hab(4)
    integer :: i

    level = rankmux_level(npts_global=64, npts_local=64, dh=step*unit, dh_inv=unit/step)
    allocate (basis%sets(1), source=rankmux_set(lmin=0, lmax=0, npgf=1, nsgf=1, first_sgf=1))
    allocate (basis%sphi(1, 1), source=1.0_dp)
    allocate (basis%zet(1, 1), source=0.5_dp)
    do i = 1, 4
      positions(:, i) = [3 + 2*i, 8, 8]
      tasks(i) = rankmux_task(level=1, iatom=i, jatom=i, iset=1, jset=1, ipgf=1, jpgf=1, block=i, &
                              radius=6, rab=0)
    end do
    call rankmux_task_list_create(client, list, [level], [basis], positions, [1, 1, 1, 1], &
                                  [integer(int64) :: 1, 2, 3, 4], tasks, orthorhombic=.true.)

    call rankmux_allocate(client, grids(1), level%npts_local)
    pab = 1
    call rankmux_collocate(list, pab, grids)
    call rankmux_integrate(list, grids, hab)
    print line, "charge", step**3*sum(grids(1)%values)
    print line, "overlap", step**3*sum(hab)
  end subroutine

  ! Four products of 2 x 2 blocks, all added to one.
  subroutine block_products()
    real(dp), target :: values(16)
    real(dp) :: block(2, 2)
    type(rankmux_array) :: pack, c
    integer :: i

    values = [(i, i=1, 16)]
    call rankmux_pack_create(client, pack, values)
    call rankmux_array_create(client, c, 4_int64)
    call rankmux_multiply(1.0_dp, pack, pack, c, &
                          [(rankmux_multiply_task(2, 2, 2, i, i, 1), i=1, 16, 4)])
    call rankmux_array_read(c, block)
    call rankmux_free(pack)
    print line, "product", sum(block)
  end subroutine

  subroutine triples()
    integer, parameter :: no = 2, nv = 3
    real(dp) :: even(nv, nv, no, no), wavy(nv**3*no)
    type(rankmux_tensors) :: tensors
    type(rankmux_energies), target :: energies
    type(rankmux_request) :: request
    integer :: i

    even = 0.5_dp
    wavy = [(sin(real(i, dp)), i=1, size(wavy))]
    call rankmux_tensors_create(client, tensors, no, nv)
    call rankmux_tensors_write(tensors, rankmux_ei, [real(dp) :: -2, -1])
    call rankmux_tensors_write(tensors, rankmux_ea, [real(dp) :: 1, 2, 3])
    call rankmux_tensors_write(tensors, rankmux_tph, reshape(wavy, [nv, no]))
    call rankmux_tensors_write(tensors, rankmux_tpphh, even)
    call rankmux_tensors_write(tensors, rankmux_vpphh, even)
    call rankmux_tensors_write(tensors, rankmux_vhhhp, reshape(wavy, [no, no, no, nv]))
    call rankmux_tensors_write(tensors, rankmux_vppph, reshape(wavy, [nv, nv, nv, no]))
    call rankmux_tensors_seal(tensors)

    call rankmux_triples_async(tensors, energies, request)
    call rankmux_wait(request) ! Other work could come first.
    print line, "triples", energies%energy
  end subroutine
end program
