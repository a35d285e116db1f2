  ! How failures reach the caller.

  subroutine check(code, status)
    integer(c_int), intent(in) :: code
    type(rankmux_status), intent(out), optional :: status
    if (code /= rankmux_ok) call fail(code, text_at(c_last_error()), status)
  end subroutine

  subroutine refuse(message, status)
    character(*), intent(in) :: message
    type(rankmux_status), intent(out), optional :: status
    call fail(rankmux_invalid_argument, message, status)
  end subroutine

  subroutine fail(code, message, status)
    integer, intent(in) :: code
    character(*), intent(in) :: message
    type(rankmux_status), intent(out), optional :: status
    if (.not. present(status)) error stop "rankmux: "//message
    status%code = code
    status%message = message
  end subroutine

  logical function misshapen(name, given, wanted, status)
    character(*), intent(in) :: name
    integer, intent(in) :: given(:), wanted(:)
    type(rankmux_status), intent(out), optional :: status
    misshapen = any(given /= wanted)
    if (misshapen) call refuse(name//" has shape ("//listed(given)//"), and must have ("// &
                               listed(wanted)//")", status)
  end function

  function listed(numbers) result(text)
    integer, intent(in) :: numbers(:)
    character(:), allocatable :: text
    character(13*size(numbers)) :: buffer
    write (buffer, '(*(i0, :, ", "))') numbers
    text = trim(buffer)
  end function
