  ! Sessions and their memory.

  function rankmux_version() result(version)
    character(:), allocatable :: version
    version = text_at(c_version())
  end function

  subroutine rankmux_connect(client, directory, status)
    type(rankmux_client), intent(out) :: client
    character(*), intent(in), optional :: directory
    type(rankmux_status), intent(out), optional :: status
    if (present(directory)) then
      call check(c_connect(trim(directory)//c_null_char, client%pointer), status)
    else
      call check(c_connect(c_null_char, client%pointer), status)
    end if
  end subroutine

  ! Frees all that the client has made. Wait for its requests first.
  subroutine rankmux_disconnect(client)
    type(rankmux_client), intent(inout) :: client
    call c_disconnect(client%pointer)
    client%pointer = c_null_ptr
  end subroutine

  function rankmux_backend(client) result(backend)
    type(rankmux_client), intent(in) :: client
    character(:), allocatable :: backend
    backend = text_at(c_backend(client%pointer))
  end function

  function rankmux_device(client) result(device)
    type(rankmux_client), intent(in) :: client
    character(:), allocatable :: device
    device = text_at(c_device(client%pointer))
  end function

  logical function rankmux_has_kind(client, kind)
    type(rankmux_client), intent(in) :: client
    character(*), intent(in) :: kind
    rankmux_has_kind = c_has_kind(client%pointer, trim(kind)//c_null_char) /= 0
  end function

  integer function rankmux_daemon_pid(client)
    type(rankmux_client), intent(in) :: client
    rankmux_daemon_pid = c_daemon_pid(client%pointer)
  end function

  subroutine allocate_vector(client, vector, length, status)
    type(rankmux_client), intent(in) :: client
    real(dp), pointer, contiguous, intent(out) :: vector(:)
    integer(i8), intent(in) :: length
    type(rankmux_status), intent(out), optional :: status
    type(c_ptr) :: data
    vector => null()
    data = c_null_ptr
    call check(c_alloc(client%pointer, 8*min(max(length, 0_i8), 2_i8**59), data), status)
    if (c_associated(data)) then
      call c_f_pointer(data, vector, [length])
    else if (length <= 0) then
      allocate (vector(0))
    end if
  end subroutine

  subroutine allocate_grid(client, grid, npts, status)
    type(rankmux_client), intent(in) :: client
    type(rankmux_grid), intent(out) :: grid
    integer, intent(in) :: npts(3)
    type(rankmux_status), intent(out), optional :: status
    real(dp), pointer, contiguous :: vector(:)
    if (any(npts <= 0)) then
      allocate (grid%values(npts(1), npts(2), npts(3)))
      return
    end if
    call allocate_vector(client, vector, product(int(npts, i8)), status)
    if (associated(vector)) grid%values(1:npts(1), 1:npts(2), 1:npts(3)) => vector
  end subroutine

  subroutine free_vector(client, vector, status)
    type(rankmux_client), intent(in) :: client
    real(dp), pointer, contiguous, intent(inout) :: vector(:)
    type(rankmux_status), intent(out), optional :: status
    if (.not. associated(vector)) return
    call check(c_free(client%pointer, address_of(vector)), status)
    if (size(vector, kind=i8) == 0) deallocate (vector)
    vector => null()
  end subroutine

  subroutine free_grid(client, grid, status)
    type(rankmux_client), intent(in) :: client
    type(rankmux_grid), intent(inout) :: grid
    type(rankmux_status), intent(out), optional :: status
    if (.not. associated(grid%values)) return
    call check(c_free(client%pointer, address_of(grid%values)), status)
    if (size(grid%values, kind=i8) == 0) deallocate (grid%values)
    grid%values => null()
  end subroutine
