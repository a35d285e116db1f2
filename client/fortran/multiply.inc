  ! Block products.

  ! Zeros on the device.
  subroutine rankmux_array_create(client, array, length, status)
    type(rankmux_client), intent(in) :: client
    type(rankmux_array), intent(out) :: array
    integer(i8), intent(in) :: length
    type(rankmux_status), intent(out), optional :: status
    array%client = client%pointer
    call check(c_array_create(array%client, max(length, 0_i8), array%handle), status)
  end subroutine

  ! The values must stay as they are until the array is freed or changed.
  subroutine rankmux_pack_create(client, array, values, status)
    type(rankmux_client), intent(in) :: client
    type(rankmux_array), intent(out) :: array
    real(dp), intent(in), pointer, contiguous :: values(:)
    type(rankmux_status), intent(out), optional :: status
    type(c_input) :: source
    if (associated(values)) source = input_of(values)
    array%client = client%pointer
    call check(c_pack_create(array%client, source%data, source%length, array%handle), status)
  end subroutine

  subroutine rankmux_array_grow(array, length, status)
    type(rankmux_array), intent(in) :: array
    integer(i8), intent(in) :: length
    type(rankmux_status), intent(out), optional :: status
    call check(c_array_grow(array%client, array%handle, max(length, 0_i8)), status)
  end subroutine

  subroutine rankmux_array_write(array, values, first, status)
    type(rankmux_array), intent(in) :: array
    real(dp), intent(in), target, contiguous :: values(..)
    integer(i8), intent(in), optional :: first
    type(rankmux_status), intent(out), optional :: status
    integer(i8) :: offset
    if (.not. from_zero("first", first, offset, status)) return
    call check(c_array_write(array%client, array%handle, offset, address_of(values), &
                             size(values, kind=i8)), status)
  end subroutine

  subroutine rankmux_array_read(array, values, first, status)
    type(rankmux_array), intent(in) :: array
    real(dp), intent(inout), target, contiguous :: values(..)
    integer(i8), intent(in), optional :: first
    type(rankmux_status), intent(out), optional :: status
    integer(i8) :: offset
    if (.not. from_zero("first", first, offset, status)) return
    call check(c_array_read(array%client, array%handle, offset, address_of(values), &
                            size(values, kind=i8)), status)
  end subroutine

  subroutine free_array(array, status)
    type(rankmux_array), intent(inout) :: array
    type(rankmux_status), intent(out), optional :: status
    call release(array, c_array_free, status)
  end subroutine

  subroutine rankmux_multiply(alpha, a, b, c, tasks, status)
    real(dp), intent(in) :: alpha
    type(rankmux_array), intent(in) :: a, b, c
    type(rankmux_multiply_task), intent(in) :: tasks(:)
    type(rankmux_status), intent(out), optional :: status
    type(rankmux_request) :: request
    call rankmux_multiply_async(alpha, a, b, c, tasks, request, status)
    if (c_associated(request%pointer)) call rankmux_wait(request, status)
  end subroutine

  ! The tasks are copied.
  subroutine rankmux_multiply_async(alpha, a, b, c, tasks, request, status)
    real(dp), intent(in) :: alpha
    type(rankmux_array), intent(in) :: a, b, c
    type(rankmux_multiply_task), intent(in) :: tasks(:)
    type(rankmux_request), intent(out) :: request
    type(rankmux_status), intent(out), optional :: status
    type(c_multiply_desc), target :: desc
    allocate (request%tasks(size(tasks)), source=product_in_c(tasks))
    desc = c_multiply_desc(size=c_sizeof(desc), alpha=alpha, a=a%handle, b=b%handle, c=c%handle, &
                           ntasks=size(tasks), tasks=address_of(request%tasks))
    call check(c_multiply_async(c%client, c_loc(desc), request%pointer), status)
    if (.not. c_associated(request%pointer)) deallocate (request%tasks)
  end subroutine

  elemental type(c_multiply_task) function product_in_c(t)
    type(rankmux_multiply_task), intent(in) :: t
    product_in_c = c_multiply_task(m=t%m, n=t%n, k=t%k, offset_a=t%first_a - 1, &
                                   offset_b=t%first_b - 1, offset_c=t%first_c - 1)
  end function
