  ! Requests. One that has been waited for, or has not started, counts as done.

  subroutine rankmux_progress(request, fraction, status)
    type(rankmux_request), intent(in) :: request
    real(dp), intent(out), target :: fraction
    type(rankmux_status), intent(out), optional :: status
    fraction = 1
    if (.not. c_associated(request%pointer)) return
    call check(c_progress(request%pointer, c_loc(fraction)), status)
  end subroutine

  subroutine rankmux_cancel(request, status)
    type(rankmux_request), intent(in) :: request
    type(rankmux_status), intent(out), optional :: status
    if (c_associated(request%pointer)) call check(c_cancel(request%pointer), status)
  end subroutine

  logical function rankmux_ready(request)
    type(rankmux_request), intent(in) :: request
    rankmux_ready = .true.
    if (c_associated(request%pointer)) rankmux_ready = c_ready(request%pointer) /= 0
  end function

  subroutine rankmux_wait(request, status)
    type(rankmux_request), intent(inout) :: request
    type(rankmux_status), intent(out), optional :: status
    integer(c_int) :: code
    if (.not. c_associated(request%pointer)) return
    code = c_wait(request%pointer)
    if (associated(request%tasks)) deallocate (request%tasks)
    if (associated(request%result)) then
      associate (r => request%result)
        if (code == rankmux_ok) request%energies = rankmux_energies(r%energy, r%energy_ct, &
          r%first_tuple + 1, r%tuples, r%total_tuples, r%streamed /= 0)
      end associate
      deallocate (request%result)
    end if
    request%pointer = c_null_ptr
    call check(code, status)
  end subroutine
