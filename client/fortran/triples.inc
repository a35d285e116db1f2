  ! Triples.

  ! With no_beta and nv_beta the shell is open, and no and nv are those of alpha.
  subroutine rankmux_tensors_create(client, tensors, no, nv, is_complex, with_ct, device_bytes, &
                                    status, no_beta, nv_beta, naux)
    type(rankmux_client), intent(in) :: client
    type(rankmux_tensors), intent(out) :: tensors
    integer, intent(in) :: no, nv
    logical, intent(in), optional :: is_complex, with_ct
    integer(i8), intent(in), optional :: device_bytes
    type(rankmux_status), intent(out), optional :: status
    integer, intent(in), optional :: no_beta, nv_beta, naux
    type(c_tensors_desc), target :: desc
    if (present(no_beta) .neqv. present(nv_beta)) then
      call refuse("an open shell needs both no_beta and nv_beta", status)
      return
    end if
    desc = c_tensors_desc(size=c_sizeof(desc), no=no, nv=nv, is_complex=flag(is_complex), &
                          with_ct=flag(with_ct), is_open_shell=flag(present(no_beta)))
    if (present(device_bytes)) desc%device_bytes = device_bytes
    if (present(no_beta)) desc%no_beta = no_beta
    if (present(nv_beta)) desc%nv_beta = nv_beta
    if (present(naux)) desc%naux = naux
    tensors%client = client%pointer
    tensors%no = [no, desc%no_beta]
    tensors%nv = [nv, desc%nv_beta]
    tensors%is_complex = desc%is_complex /= 0
    call check(c_tensors_create(tensors%client, c_loc(desc), tensors%handle), status)
  end subroutine

  subroutine write_real_tensor(tensors, which, values, first, status, spins)
    type(rankmux_tensors), intent(in) :: tensors
    integer, intent(in) :: which
    real(dp), intent(in), target, contiguous :: values(..)
    integer(i8), intent(in), optional :: first
    type(rankmux_status), intent(out), optional :: status
    integer, intent(in), optional :: spins
    call write_tensor(tensors, which, address_of(values), shape(values, i8), 1, first, status, &
                      spins)
  end subroutine

  subroutine write_complex_tensor(tensors, which, values, first, status, spins)
    type(rankmux_tensors), intent(in) :: tensors
    integer, intent(in) :: which
    complex(dp), intent(in), target, contiguous :: values(..)
    integer(i8), intent(in), optional :: first
    type(rankmux_status), intent(out), optional :: status
    integer, intent(in), optional :: spins
    call write_tensor(tensors, which, address_of(values), shape(values, i8), 2, first, status, &
                      spins)
  end subroutine

  ! The length of index n of a tensor, whose name has its indices from the second letter on.
  integer function extent_of(tensors, name, spins, n)
    type(rankmux_tensors), intent(in) :: tensors
    character(*), intent(in) :: name
    integer, intent(in) :: spins, n
    integer :: spin
    spin = flag(spins == rankmux_beta .or. &
                spins == merge(rankmux_beta_alpha, rankmux_alpha_beta, mod(n, 2) == 1))
    extent_of = merge(tensors%nv(spin), tensors%no(spin), name(n + 1:n + 1) == "p")
  end function

  ! An element has `width` doubles. Values of the tensor's own rank must have its leading extents.
  subroutine write_tensor(tensors, which, values, extents, width, first, status, spins)
    type(rankmux_tensors), intent(in) :: tensors
    integer, intent(in) :: which, width
    type(c_ptr), intent(in) :: values
    integer(i8), intent(in) :: extents(:)
    integer(i8), intent(in), optional :: first
    type(rankmux_status), intent(out), optional :: status
    integer, intent(in), optional :: spins
    character(*), parameter :: names(rankmux_ei:rankmux_lph) = &
      [character(5) :: "ei", "ea", "Tph", "Tpphh", "Vpphh", "Vhhhp", "Vppph", "Jhhhp", "Jppph", &
      "Fph", "Lpp", "Lph"]
    character(:), allocatable :: name
    integer(i8) :: offset
    integer :: n, rank, spin_block
    spin_block = rankmux_alpha
    if (present(spins)) spin_block = spins
    if (which >= lbound(names, 1) .and. which <= ubound(names, 1)) then
      name = trim(names(which))
      rank = merge(3, len(name) - 1, which >= rankmux_lpp)
      if (width /= merge(2, 1, tensors%is_complex .and. rank > 1)) then
        call refuse(name//" must be "//trim(merge("complex", "real   ", width == 1)), status)
        return
      end if
      if (size(extents) == rank) then
        if (misshapen(name, int(extents), &
                      [(extent_of(tensors, name, spin_block, n), n=1, rank - 1), &
                       int(extents(rank))], status)) return
      end if
    end if
    if (.not. from_zero("first", first, offset, status)) return
    call check(c_tensors_write_block(tensors%client, tensors%handle, which, spin_block, &
                                     width*offset, values, width*product(extents)), status)
  end subroutine

  subroutine rankmux_tensors_seal(tensors, status)
    type(rankmux_tensors), intent(in) :: tensors
    type(rankmux_status), intent(out), optional :: status
    call check(c_tensors_seal(tensors%client, tensors%handle), status)
  end subroutine

  subroutine rankmux_tensors_grant(tensors, grant, status)
    type(rankmux_tensors), intent(in) :: tensors
    integer(i8), intent(out) :: grant
    type(rankmux_status), intent(out), optional :: status
    grant = 0
    call check(c_tensors_grant(tensors%client, tensors%handle, grant), status)
  end subroutine

  subroutine rankmux_tensors_open(client, tensors, grant, status)
    type(rankmux_client), intent(in) :: client
    type(rankmux_tensors), intent(out) :: tensors
    integer(i8), intent(in) :: grant
    type(rankmux_status), intent(out), optional :: status
    tensors%client = client%pointer
    call check(c_tensors_open(tensors%client, grant, tensors%handle), status)
  end subroutine

  subroutine free_tensors(tensors, status)
    type(rankmux_tensors), intent(inout) :: tensors
    type(rankmux_status), intent(out), optional :: status
    call release(tensors, c_tensors_free, status)
  end subroutine

  ! Sums over one of `parts` equal parts of a range of tuples; by default over the whole job.
  subroutine rankmux_triples(tensors, energies, part, parts, first_tuple, max_tuples, status)
    type(rankmux_tensors), intent(in) :: tensors
    type(rankmux_energies), intent(out), target :: energies
    integer, intent(in), optional :: part, parts
    integer(i8), intent(in), optional :: first_tuple, max_tuples
    type(rankmux_status), intent(out), optional :: status
    type(rankmux_request) :: request
    call rankmux_triples_async(tensors, energies, request, part, parts, first_tuple, max_tuples, &
                               status)
    if (c_associated(request%pointer)) call rankmux_wait(request, status)
  end subroutine

  subroutine rankmux_triples_async(tensors, energies, request, part, parts, first_tuple, &
                                   max_tuples, status)
    type(rankmux_tensors), intent(in) :: tensors
    type(rankmux_energies), intent(in), pointer :: energies
    type(rankmux_request), intent(out) :: request
    integer, intent(in), optional :: part, parts
    integer(i8), intent(in), optional :: first_tuple, max_tuples
    type(rankmux_status), intent(out), optional :: status
    type(c_triples_desc), target :: desc
    desc = c_triples_desc(size=c_sizeof(desc), tensors=tensors%handle)
    if (present(part)) then
      if (.not. from_zero("part", int(part, i8), desc%part, status)) return
    end if
    if (.not. from_zero("first_tuple", first_tuple, desc%first_tuple, status)) return
    if (present(parts)) desc%parts = parts
    if (present(max_tuples)) desc%max_tuples = max_tuples
    allocate (request%result)
    request%energies => energies
    desc%result = c_loc(request%result)
    call check(c_triples_async(tensors%client, c_loc(desc), request%pointer), status)
    if (.not. c_associated(request%pointer)) deallocate (request%result)
  end subroutine
