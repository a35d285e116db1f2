  ! From the ways of Fortran to those of C.

  logical function from_zero(name, position, offset, status)
    character(*), intent(in) :: name
    integer(i8), intent(in), optional :: position
    integer(i8), intent(out) :: offset
    type(rankmux_status), intent(out), optional :: status
    offset = 0
    if (present(position)) offset = position - 1
    from_zero = offset >= 0
    if (.not. from_zero) call refuse(name//" must be 1 or more", status)
  end function

  integer(c_int) function flag(value)
    logical, intent(in), optional :: value
    flag = 0
    if (present(value)) flag = merge(1, 0, value)
  end function

  type(c_ptr) function address_of(array)
    type(*), intent(in), target :: array(..)
    address_of = c_null_ptr
    if (size(array, kind=i8) > 0) address_of = c_loc(array)
  end function

  type(c_input) function input_of(array)
    real(dp), intent(in), target :: array(..)
    input_of = c_input(address_of(array), size(array, kind=i8))
  end function

  type(c_output) function output_of(array)
    real(dp), intent(in), target :: array(..)
    output_of = c_output(address_of(array), size(array, kind=i8))
  end function

  function text_at(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [c_strlen(address)])
    text = transfer(letters, repeat(" ", size(letters)))
  end function

  subroutine release(object, free, status)
    class(resident), intent(inout) :: object
    procedure(c_array_free) :: free
    type(rankmux_status), intent(out), optional :: status
    if (object%handle /= 0) call check(free(object%client, object%handle), status)
    object%handle = 0
  end subroutine
