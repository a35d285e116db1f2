  ! Sparse products.

  ! C = alpha op(A) op(B) + beta C. A C without sizes gets them. rows, inner and columns are the
  ! first and the last element that the product takes. After a failure C is as it was.
  subroutine rankmux_sparse_multiply(client, alpha, a, b, beta, c, transpose_a, transpose_b, &
                                     filter_eps, retain_sparsity, rules, rows, inner, columns, &
                                     flops, status)
    type(rankmux_client), intent(in) :: client
    real(dp), intent(in) :: alpha, beta
    type(rankmux_sparse_matrix), intent(in), target :: a, b
    type(rankmux_sparse_matrix), intent(inout), target :: c
    logical, intent(in), optional :: transpose_a, transpose_b, retain_sparsity
    real(dp), intent(in), optional :: filter_eps
    integer, intent(in), optional :: rules, rows(2), inner(2), columns(2)
    integer(i8), intent(out), optional :: flops
    type(rankmux_status), intent(out), optional :: status
    integer(c_int32_t), allocatable, target :: m(:), k(:), n(:), of_a(:, :), of_b(:, :), of_c(:, :)
    type(c_sparse_desc), target :: desc
    type(c_sparse_result), target :: result
    integer(c_int) :: code

    allocate (m, source=sizes_of(a, flag(transpose_a) == 0))
    allocate (k, source=sizes_of(a, flag(transpose_a) /= 0))
    allocate (n, source=sizes_of(b, flag(transpose_b) /= 0))
    if (.not. are_equal(k, sizes_of(b, flag(transpose_b) == 0))) then
      call refuse("the columns of op(a) and the rows of op(b) have different block sizes", status)
      return
    end if
    if (allocated(c%row_sizes) .or. allocated(c%column_sizes)) then
      if (.not. (are_equal(m, sizes_of(c, .true.)) .and. are_equal(n, sizes_of(c, .false.)))) then
        call refuse("c does not have the block sizes of op(a) op(b)", status)
        return
      end if
    end if
    if (.not. (has_pairs(a) .and. has_pairs(b) .and. has_pairs(c))) then
      call refuse("blocks must have the shape (2, n)", status)
      return
    end if

    desc = c_sparse_desc(size=c_sizeof(desc), rows=axis_in_c(m, rows), inner=axis_in_c(k, inner), &
                         columns=axis_in_c(n, columns), alpha=alpha, beta=beta, &
                         retain_sparsity=flag(retain_sparsity))
    call matrix_in_c(a, flag(transpose_a), of_a, desc%a)
    call matrix_in_c(b, flag(transpose_b), of_b, desc%b)
    call matrix_in_c(c, 0, of_c, desc%c)
    if (present(filter_eps)) desc%filter_eps = filter_eps
    if (present(rules)) desc%rules = rules
    code = c_sparse_multiply(client%pointer, c_loc(desc), c_loc(result))
    call check(code, status)
    if (present(flops)) flops = result%flops
    if (code /= rankmux_ok) return
    call move_alloc(m, c%row_sizes)
    call move_alloc(n, c%column_sizes)
    call take_result(client, result, c)
  end subroutine

  function sizes_of(matrix, of_rows) result(sizes)
    type(rankmux_sparse_matrix), intent(in) :: matrix
    logical, intent(in) :: of_rows
    integer(c_int32_t), allocatable :: sizes(:)
    allocate (sizes(0))
    if (of_rows .and. allocated(matrix%row_sizes)) sizes = matrix%row_sizes
    if (.not. of_rows .and. allocated(matrix%column_sizes)) sizes = matrix%column_sizes
  end function

  pure logical function are_equal(these, those)
    integer(c_int32_t), intent(in) :: these(:), those(:)
    are_equal = size(these) == size(those)
    if (are_equal) are_equal = all(these == those)
  end function

  pure logical function has_pairs(matrix)
    type(rankmux_sparse_matrix), intent(in) :: matrix
    has_pairs = .true.
    if (allocated(matrix%blocks)) has_pairs = size(matrix%blocks, 1) == 2
  end function

  type(c_sparse_axis) function axis_in_c(sizes, limits)
    integer(c_int32_t), intent(in), target :: sizes(:)
    integer, intent(in), optional :: limits(2)
    axis_in_c = c_sparse_axis(nblocks=size(sizes), sizes=address_of(sizes))
    if (.not. present(limits)) return
    axis_in_c%begin = limits(1) - 1_i8
    axis_in_c%end = limits(2)
  end function

  ! `blocks` gets the places as C counts them, and must outlive `described`.
  subroutine matrix_in_c(matrix, transposed, blocks, described)
    type(rankmux_sparse_matrix), intent(in), target :: matrix
    integer(c_int), intent(in) :: transposed
    integer(c_int32_t), allocatable, intent(out), target :: blocks(:, :)
    type(c_sparse_matrix), intent(out) :: described
    described = c_sparse_matrix(symmetry=matrix%symmetry, transposed=transposed)
    if (allocated(matrix%blocks)) then
      blocks = matrix%blocks - 1
      described%nblocks = size(blocks, 2, kind=i8)
      described%blocks = address_of(blocks)
    end if
    if (allocated(matrix%values)) then
      described%nvalues = size(matrix%values, kind=i8)
      described%values = address_of(matrix%values)
    end if
  end subroutine

  subroutine take_result(client, result, c)
    type(rankmux_client), intent(in) :: client
    type(c_sparse_result), intent(in) :: result
    type(rankmux_sparse_matrix), intent(inout) :: c
    integer(c_int32_t), pointer :: blocks(:, :)
    real(dp), pointer :: values(:)
    c%blocks = reshape([integer(c_int32_t) ::], [2, 0])
    c%values = [real(dp) ::]
    if (result%nblocks > 0) then
      call c_f_pointer(result%blocks, blocks, [2_c_size_t, result%nblocks])
      c%blocks = blocks + 1
    end if
    if (result%nvalues > 0) then
      call c_f_pointer(result%values, values, [result%nvalues])
      c%values = values
    end if
    call check(c_free(client%pointer, result%blocks))
    call check(c_free(client%pointer, result%values))
  end subroutine
