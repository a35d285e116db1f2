  ! Collocate and integrate.

  ! Block b of pab and hab starts at position block_first(b). All arguments are copied.
  subroutine rankmux_task_list_create(client, list, levels, kinds, atom_positions, atom_kinds, &
                                      block_first, tasks, orthorhombic, status)
    type(rankmux_client), intent(in) :: client
    type(rankmux_task_list), intent(out) :: list
    type(rankmux_level), intent(in) :: levels(:)
    type(rankmux_basis), intent(in) :: kinds(:)
    real(dp), intent(in), target, contiguous :: atom_positions(:, :) ! (3, natoms)
    integer, intent(in) :: atom_kinds(:)
    integer(i8), intent(in) :: block_first(:)
    type(rankmux_task), intent(in) :: tasks(:)
    logical, intent(in), optional :: orthorhombic
    type(rankmux_status), intent(out), optional :: status
    type(basis_arrays), target :: arrays(size(kinds))
    type(c_basis), target :: c_kinds(size(kinds))
    type(c_level), target :: c_levels(size(levels))
    integer(c_int32_t), allocatable, target :: c_atom_kinds(:)
    integer(i8), allocatable, target :: offsets(:)
    type(c_task), allocatable, target :: c_tasks(:)
    type(c_task_list_desc), target :: desc
    character(:), allocatable :: name
    integer :: i

    if (misshapen("atom_positions", shape(atom_positions), [3, size(atom_kinds)], status)) return
    do i = 1, size(kinds)
      name = "kinds("//listed([i])//")"
      if (.not. described(kinds(i), name, arrays(i), c_kinds(i), status)) return
    end do
    c_levels = level_in_c(levels)
    allocate (c_atom_kinds, source=int(atom_kinds - 1, c_int32_t))
    allocate (offsets, source=block_first - 1)
    allocate (c_tasks(size(tasks)), source=task_in_c(tasks))
    desc = c_task_list_desc(size=c_sizeof(desc), orthorhombic=flag(orthorhombic), &
      nlevels=size(levels), levels=address_of(c_levels), &
      nkinds=size(kinds), kinds=address_of(c_kinds), &
      natoms=size(atom_kinds), atom_positions=address_of(atom_positions), &
      atom_kinds=address_of(c_atom_kinds), &
      nblocks=size(offsets), block_offsets=address_of(offsets), &
      ntasks=size(tasks), tasks=address_of(c_tasks))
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
    type(c_output), target :: outputs(size(grids))
    type(c_collocate_desc), target :: desc
    integer :: i
    if (.not. fits(list, grids, status)) return
    outputs = [(output_of(grids(i)%values), i=1, size(grids))]
    desc = c_collocate_desc(size=c_sizeof(desc), list=list%handle, func=rankmux_func_density, &
                            nlevels=size(grids), grids=address_of(outputs))
    if (associated(pab)) desc%pab = input_of(pab)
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
    type(c_input), target :: inputs(size(grids))
    type(c_integrate_desc), target :: desc
    integer :: i
    if (.not. fits(list, grids, status)) return
    inputs = [(input_of(grids(i)%values), i=1, size(grids))]
    desc = c_integrate_desc(size=c_sizeof(desc), list=list%handle, compute_tau=flag(tau), &
                            nlevels=size(grids), grids=address_of(inputs))
    if (associated(hab)) desc%hab = output_of(hab)
    if (present(pab)) then
      if (associated(pab)) desc%pab = input_of(pab)
    end if
    if (.not. by_axis("forces", forces, desc%forces, status)) return
    if (.not. by_axis("virial", virial, desc%virial, status)) return
    call check(c_integrate_async(list%client, c_loc(desc), request%pointer), status)
  end subroutine

  ! Checks a basis, copies it to `arrays`, and points `record` at those.
  logical function described(basis, name, arrays, record, status)
    type(rankmux_basis), intent(in) :: basis
    character(*), intent(in) :: name
    type(basis_arrays), intent(out), target :: arrays
    type(c_basis), intent(out) :: record
    type(rankmux_status), intent(out), optional :: status
    described = .false.
    if (.not. (allocated(basis%sets) .and. allocated(basis%sphi) .and. allocated(basis%zet))) then
      call refuse(name//" lacks sets, sphi or zet", status)
      return
    end if
    associate (nset => size(basis%sets), maxpgf => size(basis%zet, 1))
      if (misshapen(name//"%zet", shape(basis%zet), [maxpgf, nset], status)) return
      arrays%sets = set_in_c(basis%sets)
      arrays%sphi = basis%sphi
      arrays%zet = basis%zet
      record = c_basis(nset=nset, nsgf=size(basis%sphi, 2), maxco=size(basis%sphi, 1), &
                       maxpgf=maxpgf, sets=address_of(arrays%sets), sphi=address_of(arrays%sphi), &
                       zet=address_of(arrays%zet))
    end associate
    described = .true.
  end function

  elemental type(c_set) function set_in_c(s)
    type(rankmux_set), intent(in) :: s
    set_in_c = c_set(lmin=s%lmin, lmax=s%lmax, npgf=s%npgf, nsgf=s%nsgf, first_sgf=s%first_sgf - 1)
  end function

  elemental type(c_level) function level_in_c(l)
    type(rankmux_level), intent(in) :: l
    level_in_c = c_level(npts_global=l%npts_global, npts_local=l%npts_local, &
      shift_local=l%shift_local, border_width=l%border_width, dh=l%dh, dh_inv=l%dh_inv)
  end function

  elemental type(c_task) function task_in_c(t)
    type(rankmux_task), intent(in) :: t
    task_in_c = c_task(level=t%level - 1, iatom=t%iatom - 1, jatom=t%jatom - 1, iset=t%iset - 1, &
      jset=t%jset - 1, ipgf=t%ipgf - 1, jpgf=t%jpgf - 1, border_mask=t%border_mask, &
      block=t%block - 1, radius=t%radius, rab=t%rab)
  end function

  ! Whether there is a grid of the right shape for each level of the list.
  logical function fits(list, grids, status)
    type(rankmux_task_list), intent(in) :: list
    type(rankmux_grid), intent(in) :: grids(:)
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
    end do
    fits = .true.
  end function

  ! Describes an optional array of vectors. The daemon checks how many there are.
  logical function by_axis(name, vectors, description, status)
    character(*), intent(in) :: name
    real(dp), intent(in), pointer, contiguous, optional :: vectors(:, :)
    type(c_output), intent(out) :: description
    type(rankmux_status), intent(out), optional :: status
    by_axis = .true.
    if (.not. present(vectors)) return
    if (.not. associated(vectors)) return
    by_axis = .not. misshapen(name, shape(vectors), [3, size(vectors, 2)], status)
    description = output_of(vectors)
  end function
