  ! Triples.

  subroutine rankmux_tensors_create(client, tensors, no, nv, is_complex, with_ct, device_bytes, &
                                    status)
    type(rankmux_client), intent(in) :: client
    type(rankmux_tensors), intent(out) :: tensors
    integer, intent(in) :: no, nv
    logical, intent(in), optional :: is_complex, with_ct
    integer(i8), intent(in), optional :: device_bytes
    type(rankmux_status), intent(out), optional :: status
    type(c_tensors_desc), target :: desc
    desc = c_tensors_desc(size=c_sizeof(desc), no=no, nv=nv, is_complex=flag(is_complex), &
                          with_ct=flag(with_ct))
    if (present(device_bytes)) desc%device_bytes = device_bytes
    tensors%client = client%pointer
    tensors%no = no
    tensors%nv = nv
    tensors%is_complex = desc%is_complex /= 0
    call check(c_tensors_create(tensors%client, c_loc(desc), tensors%handle), status)
  end subroutine

  subroutine write_real_tensor(tensors, which, values, first, status)
    type(rankmux_tensors), intent(in) :: tensors
    integer, intent(in) :: which
    real(dp), intent(in), target, contiguous :: values(..)
    integer(i8), intent(in), optional :: first
    type(rankmux_status), intent(out), optional :: status
    call write_tensor(tensors, which, address_of(values), shape(values, i8), 1, first, status)
  end subroutine

  subroutine write_complex_tensor(tensors, which, values, first, status)
    type(rankmux_tensors), intent(in) :: tensors
    integer, intent(in) :: which
    complex(dp), intent(in), target, contiguous :: values(..)
    integer(i8), intent(in), optional :: first
    type(rankmux_status), intent(out), optional :: status
    call write_tensor(tensors, which, address_of(values), shape(values, i8), 2, first, status)
  end subroutine

  ! An element has `width` doubles. Values of the tensor's own rank must have its leading extents.
  subroutine write_tensor(tensors, which, values, extents, width, first, status)
    type(rankmux_tensors), intent(in) :: tensors
    integer, intent(in) :: which, width
    type(c_ptr), intent(in) :: values
    integer(i8), intent(in) :: extents(:)
    integer(i8), intent(in), optional :: first
    type(rankmux_status), intent(out), optional :: status
    character(*), parameter :: names(rankmux_ei:rankmux_jppph) = &
      [character(5) :: "ei", "ea", "Tph", "Tpphh", "Vpphh", "Vhhhp", "Vppph", "Jhhhp", "Jppph"]
    character(:), allocatable :: name
    integer(i8) :: offset
    integer :: i, rank
    if (which >= lbound(names, 1) .and. which <= ubound(names, 1)) then
      name = trim(names(which))
      rank = len(name) - 1
      if (width /= merge(2, 1, tensors%is_complex .and. rank > 1)) then
        call refuse(name//" must be "//trim(merge("complex", "real   ", width == 1)), status)
        return
      end if
      if (size(extents) == rank) then
        if (misshapen(name, int(extents), [(merge(tensors%nv, tensors%no, name(i:i) == "p"), &
                                            i=2, rank), int(extents(rank))], status)) return
      end if
    end if
    if (.not. from_zero("first", first, offset, status)) return
    call check(c_tensors_write(tensors%client, tensors%handle, which, width*offset, values, &
                               width*product(extents)), status)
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
