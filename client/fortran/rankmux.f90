! The Fortran 2018 interface of rankmux. Compile this file with your program, and link -lrankmux.
!
! The procedures are those of rankmux.h, with these differences:
!
! - Every index and position counts from one. The daemon's messages still count from zero.
! - The first index of an array is fastest: grid(x, y, z), forces(3, natoms), dh(:, axis).
! - A call that fails stops the program with a message, unless it is given `status`.
! - An array that must outlive the call is a pointer argument, so that no temporary can stand in for
!   it. Pass a contiguous pointer or a target.

include "c_api.inc"

module rankmux
  use rankmux_c
  implicit none (type, external)
  private

  public :: rankmux_version, rankmux_connect, rankmux_disconnect
  public :: rankmux_backend, rankmux_device, rankmux_has_kind, rankmux_daemon_pid
  public :: rankmux_allocate, rankmux_free
  public :: rankmux_task_list_create, rankmux_collocate, rankmux_integrate
  public :: rankmux_array_create, rankmux_pack_create, rankmux_array_grow
  public :: rankmux_array_write, rankmux_array_read, rankmux_multiply
  public :: rankmux_sparse_multiply
  public :: rankmux_tensors_create, rankmux_tensors_write, rankmux_tensors_seal
  public :: rankmux_tensors_grant, rankmux_tensors_open, rankmux_triples
  public :: rankmux_collocate_async, rankmux_integrate_async
  public :: rankmux_multiply_async, rankmux_triples_async
  public :: rankmux_progress, rankmux_cancel, rankmux_ready, rankmux_wait

  integer, parameter :: dp = c_double, i8 = c_int64_t

  ! Those of rankmux.h, such as rankmux_ok and rankmux_func_tau.
  include "constants.inc"

  type, public :: rankmux_status
    integer :: code = rankmux_ok
    character(:), allocatable :: message
  end type

  type, public :: rankmux_client
    type(c_ptr), private :: pointer = c_null_ptr
  end type

  ! The product of a primitive on iatom, at A, and one on jatom, at A + rab.
  type, public, bind(c) :: rankmux_task
    integer(c_int32_t) :: level, iatom, jatom, iset, jset, ipgf, jpgf
    integer(c_int32_t) :: border_mask = 0
    integer(c_int32_t) :: block
    real(dp) :: radius, rab(3)
  end type

  ! dh(:, d) is the step along axis d, and dh_inv is the inverse of dh.
  type, public, bind(c) :: rankmux_level
    integer(c_int32_t) :: npts_global(3), npts_local(3)
    integer(c_int32_t) :: shift_local(3) = 0, border_width(3) = 0
    real(dp) :: dh(3, 3), dh_inv(3, 3)
  end type

  ! Functions that share their exponents: nsgf columns of sphi, from first_sgf.
  type, public, bind(c) :: rankmux_set
    integer(c_int32_t) :: lmin, lmax, npgf, nsgf, first_sgf
  end type

  type, public :: rankmux_basis
    type(rankmux_set), allocatable :: sets(:)
    real(dp), allocatable :: sphi(:, :) ! (maxco, nsgf)
    real(dp), allocatable :: zet(:, :) ! (maxpgf, nset)
  end type

  ! The copy of a basis that a c_basis points into.
  type :: basis_arrays
    type(c_set), allocatable :: sets(:)
    real(dp), allocatable :: sphi(:, :), zet(:, :)
  end type

  ! The values on one level, in the shape npts_local and with any lower bounds.
  type, public :: rankmux_grid
    real(dp), pointer, contiguous :: values(:, :, :) => null()
  end type

  ! C = C + alpha A B^T for A(m, k), B(n, k) and C(m, n), which start at these positions.
  type, public, bind(c) :: rankmux_multiply_task
    integer(c_int32_t) :: m, n, k
    integer(i8) :: first_a, first_b, first_c
  end type

  ! blocks(:, i) are the row and column of a block. The values lie end to end. Arrays that are not
  ! allocated count as empty.
  type, public :: rankmux_sparse_matrix
    integer(c_int32_t), allocatable :: row_sizes(:), column_sizes(:), blocks(:, :)
    real(dp), allocatable :: values(:)
    integer :: symmetry = rankmux_general
  end type

  ! The sums are partial unless tuples is total_tuples.
  type, public :: rankmux_energies
    real(dp) :: energy = 0, energy_ct = 0
    integer(i8) :: first_tuple = 1, tuples = 0, total_tuples = 0
    logical :: streamed = .false.
  end type

  type :: resident
    private
    type(c_ptr) :: client = c_null_ptr
    integer(i8) :: handle = 0
  end type

  type, public, extends(resident) :: rankmux_task_list
    integer, allocatable, private :: shapes(:, :)
  end type

  type, public, extends(resident) :: rankmux_array
  end type

  type, public, extends(resident) :: rankmux_tensors
    integer, private :: no(0:1) = 0, nv(0:1) = 0  ! By spin.
    logical, private :: is_complex = .false.
  end type

  type, public :: rankmux_request
    private
    type(c_ptr) :: pointer = c_null_ptr
    type(c_multiply_task), pointer :: tasks(:) => null()
    type(c_triples_result), pointer :: result => null()
    type(rankmux_energies), pointer :: energies => null()
  end type

  ! Uninitialised memory that the daemon reaches without a copy.
  interface rankmux_allocate
    module procedure allocate_vector, allocate_grid
  end interface

  interface rankmux_free
    module procedure free_vector, free_grid, free_task_list, free_array, free_tensors
  end interface

  ! Takes a whole tensor, such as Vppph(a, b, c, i), or the piece from element `first` on. For an
  ! open shell, `spins` names the block.
  interface rankmux_tensors_write
    module procedure write_real_tensor, write_complex_tensor
  end interface

  interface
    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

contains
  include "session.inc"
  include "grid.inc"
  include "multiply.inc"
  include "sparse.inc"
  include "triples.inc"
  include "requests.inc"
  include "errors.inc"
  include "conversions.inc"
end module
