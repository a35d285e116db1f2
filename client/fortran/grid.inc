  ! Collocate and integrate.

  ! Block b of pab and hab starts at position block_first(b). All arguments are copied.
  subroutine rankmux_task_list_create(client, list, levels, kinds, atom_positions, atom_kinds, &
                                      block_first, tasks, orthorhombic, status)
    type(rankmux_client), intent(in) :: client
    type(rankmux_task_list), intent(out) :: list
    type(rankmux_level), intent(in), target, contiguous :: levels(:)
    type(rankmux_basis), intent(in) :: kinds(:)
    real(dp), intent(in), target, contiguous :: atom_positions(:, :) ! (3, natoms)
    integer, intent(in) :: atom_kinds(:)
    integer(i8), intent(in) :: block_first(:)
    type(rankmux_task), intent(in) :: tasks(:)
    logical, intent(in), optional :: orthorhombic
    type(rankmux_status), intent(out), optional :: status
    type(rankmux_basis), allocatable, target :: c_kinds(:)
    type(basis_record), target :: records(size(kinds))
    integer(c_int32_t), allocatable, target :: c_atom_kinds(:)
    integer(i8), allocatable, target :: offsets(:)
    type(rankmux_task), allocatable, target :: c_tasks(:)
    type(task_list_desc), target :: desc
    integer :: i

    if (misshapen("atom_positions", shape(atom_positions), [3, size(atom_kinds)], status)) return
    allocate (c_kinds, source=kinds)
    do i = 1, size(kinds)
      if (.not. described(c_kinds(i), "kinds("//listed([i])//")", records(i), status)) return
    end do
    allocate (c_atom_kinds, source=int(atom_kinds - 1, c_int32_t))
    allocate (offsets, source=block_first - 1)
    allocate (c_tasks, source=tasks)
    call count_task_from_zero(c_tasks)
    desc = task_list_desc(c_sizeof(desc), flag(orthorhombic), size(levels), size(kinds), &
      size(atom_kinds), size(offsets), size(tasks), address_of(levels), address_of(records), &
      address_of(atom_positions), address_of(c_atom_kinds), address_of(offsets), &
      address_of(c_tasks))
    list%client = client%pointer
    list%shapes = reshape([(levels(i)%npts_local, i=1, size(levels))], [3, size(levels)])
    call check(c_task_list_create(list%client, c_loc(desc), list%handle), status)
  end subroutine

  subroutine free_task_list(list, status)
    type(rankmux_task_list), intent(inout) :: list
    type(rankmux_status), intent(out), optional :: status
    call release(list, c_task_list_free, status)
  end subroutine

  subroutine rankmux_collocate(list, pab, grids, func, status)
    type(rankmux_task_list), intent(in) :: list
    real(dp), intent(in), target, contiguous :: pab(:)
    type(rankmux_grid), intent(inout) :: grids(:)
    integer, intent(in), optional :: func ! By default the density.
    type(rankmux_status), intent(out), optional :: status
    type(rankmux_request) :: request
    call rankmux_collocate_async(list, pab, grids, request, func, status)
    if (c_associated(request%pointer)) call rankmux_wait(request, status)
  end subroutine

  subroutine rankmux_collocate_async(list, pab, grids, request, func, status)
    type(rankmux_task_list), intent(in) :: list
    real(dp), intent(in), pointer, contiguous :: pab(:)
    type(rankmux_grid), intent(inout) :: grids(:)
    type(rankmux_request), intent(out) :: request
    integer, intent(in), optional :: func
    type(rankmux_status), intent(out), optional :: status
    type(span), target :: spans(size(grids))
    type(collocate_desc), target :: desc
    if (.not. fits(list, grids, spans, status)) return
    desc = collocate_desc(c_sizeof(desc), list%handle, rankmux_func_density, span(), &
                          size(grids), address_of(spans))
    if (associated(pab)) desc%pab = span_of(pab)
    if (present(func)) desc%func = func
    call check(c_collocate_async(list%client, c_loc(desc), request%pointer), status)
  end subroutine

  ! forces(3, natoms) and virial(3, 3) are computed if they are given, and need pab.
  subroutine rankmux_integrate(list, grids, hab, pab, forces, virial, tau, status)
    type(rankmux_task_list), intent(in) :: list
    type(rankmux_grid), intent(in) :: grids(:)
    real(dp), intent(inout), target, contiguous :: hab(:)
    real(dp), intent(in), target, contiguous, optional :: pab(:)
    real(dp), intent(inout), target, contiguous, optional :: forces(:, :), virial(:, :)
    logical, intent(in), optional :: tau
    type(rankmux_status), intent(out), optional :: status
    real(dp), pointer, contiguous :: any_pab(:), any_forces(:, :), any_virial(:, :)
    type(rankmux_request) :: request
    nullify (any_pab, any_forces, any_virial)
    if (present(pab)) any_pab => pab
    if (present(forces)) any_forces => forces
    if (present(virial)) any_virial => virial
    call rankmux_integrate_async(list, grids, hab, request, any_pab, any_forces, any_virial, tau, &
                                 status)
    if (c_associated(request%pointer)) call rankmux_wait(request, status)
  end subroutine

  subroutine rankmux_integrate_async(list, grids, hab, request, pab, forces, virial, tau, status)
    type(rankmux_task_list), intent(in) :: list
    type(rankmux_grid), intent(in) :: grids(:)
    real(dp), intent(in), pointer, contiguous :: hab(:)
    type(rankmux_request), intent(out) :: request
    real(dp), intent(in), pointer, contiguous, optional :: pab(:), forces(:, :), virial(:, :)
    logical, intent(in), optional :: tau
    type(rankmux_status), intent(out), optional :: status
    type(span), target :: spans(size(grids))
    type(integrate_desc), target :: desc
    if (.not. fits(list, grids, spans, status)) return
    desc = integrate_desc(c_sizeof(desc), list%handle, flag(tau), size(grids), address_of(spans), &
                          span(), span(), span(), span())
    if (associated(hab)) desc%hab = span_of(hab)
    if (present(pab)) then
      if (associated(pab)) desc%pab = span_of(pab)
    end if
    if (.not. by_axis("forces", forces, desc%forces, status)) return
    if (.not. by_axis("virial", virial, desc%virial, status)) return
    call check(c_integrate_async(list%client, c_loc(desc), request%pointer), status)
  end subroutine

  logical function described(basis, name, record, status)
    type(rankmux_basis), intent(inout), target :: basis
    character(*), intent(in) :: name
    type(basis_record), intent(out) :: record
    type(rankmux_status), intent(out), optional :: status
    described = .false.
    if (.not. (allocated(basis%sets) .and. allocated(basis%sphi) .and. allocated(basis%zet))) then
      call refuse(name//" lacks sets, sphi or zet", status)
      return
    end if
    associate (nset => size(basis%sets), maxpgf => size(basis%zet, 1))
      if (misshapen(name//"%zet", shape(basis%zet), [maxpgf, nset], status)) return
      basis%sets%first_sgf = basis%sets%first_sgf - 1
      record = basis_record(nset, size(basis%sphi, 2), size(basis%sphi, 1), maxpgf, &
                            address_of(basis%sets), address_of(basis%sphi), address_of(basis%zet))
    end associate
    described = .true.
  end function

  elemental subroutine count_task_from_zero(t)
    type(rankmux_task), intent(inout) :: t
    t = rankmux_task(t%level - 1, t%iatom - 1, t%jatom - 1, t%iset - 1, t%jset - 1, t%ipgf - 1, &
                     t%jpgf - 1, t%border_mask, t%block - 1, t%radius, t%rab)
  end subroutine

  logical function fits(list, grids, spans, status)
    type(rankmux_task_list), intent(in) :: list
    type(rankmux_grid), intent(in) :: grids(:)
    type(span), intent(out) :: spans(:)
    type(rankmux_status), intent(out), optional :: status
    character(:), allocatable :: name
    integer :: i
    fits = .false.
    if (list%handle == 0) then
      call refuse("the task list has not been created", status)
      return
    end if
    if (misshapen("grids", shape(grids), [size(list%shapes, 2)], status)) return
    do i = 1, size(grids)
      name = "grids("//listed([i])//")%values"
      if (.not. associated(grids(i)%values)) then
        call refuse(name//" is not associated", status)
        return
      end if
      if (misshapen(name, shape(grids(i)%values), list%shapes(:, i), status)) return
      spans(i) = span_of(grids(i)%values)
    end do
    fits = .true.
  end function

  ! Describes an optional array of vectors. The daemon checks how many there are.
  logical function by_axis(name, vectors, description, status)
    character(*), intent(in) :: name
    real(dp), intent(in), pointer, contiguous, optional :: vectors(:, :)
    type(span), intent(out) :: description
    type(rankmux_status), intent(out), optional :: status
    by_axis = .true.
    if (.not. present(vectors)) return
    if (.not. associated(vectors)) return
    by_axis = .not. misshapen(name, shape(vectors), [3, size(vectors, 2)], status)
    description = span_of(vectors)
  end function
