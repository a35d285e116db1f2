! The descriptors and functions of rankmux.h.
module rankmux_c
  use, intrinsic :: iso_c_binding
  implicit none

  type, bind(c) :: span
    type(c_ptr) :: data = c_null_ptr
    integer(c_size_t) :: length = 0
  end type

  type, bind(c) :: basis_record
    integer(c_int32_t) :: nset, nsgf, maxco, maxpgf
    type(c_ptr) :: sets, sphi, zet
  end type

  type, bind(c) :: task_list_desc
    integer(c_size_t) :: size
    integer(c_int) :: orthorhombic
    integer(c_size_t) :: nlevels, nkinds, natoms, nblocks, ntasks
    type(c_ptr) :: levels, kinds, atom_positions, atom_kinds, block_offsets, tasks
  end type

  type, bind(c) :: collocate_desc
    integer(c_size_t) :: size
    integer(c_int64_t) :: list
    integer(c_int) :: func
    type(span) :: pab
    integer(c_size_t) :: nlevels
    type(c_ptr) :: grids
  end type

  type, bind(c) :: integrate_desc
    integer(c_size_t) :: size
    integer(c_int64_t) :: list
    integer(c_int) :: compute_tau
    integer(c_size_t) :: nlevels
    type(c_ptr) :: grids
    type(span) :: hab, pab, forces, virial
  end type

  type, bind(c) :: multiply_desc
    integer(c_size_t) :: size
    real(c_double) :: alpha
    integer(c_int64_t) :: a, b, c
    integer(c_size_t) :: ntasks
    type(c_ptr) :: tasks
  end type

  type, bind(c) :: tensors_desc
    integer(c_size_t) :: size
    integer(c_int32_t) :: no, nv
    integer(c_int) :: is_complex, with_ct
    integer(c_int32_t) :: row_major = 0
    integer(c_int64_t) :: device_bytes = 0
  end type

  type, bind(c) :: triples_result
    real(c_double) :: energy, energy_ct
    integer(c_int64_t) :: first_tuple, tuples, total_tuples
    integer(c_int) :: streamed
  end type

  type, bind(c) :: triples_desc
    integer(c_size_t) :: size
    integer(c_int64_t) :: tensors
    integer(c_int64_t) :: part = 0, parts = 0, first_tuple = 0, max_tuples = 0
    type(c_ptr) :: result
  end type

  ! Many functions share a signature. `owner` is a client or a request.
  abstract interface
    type(c_ptr) function fixed_text() bind(c)
      import
    end function
    type(c_ptr) function text_of(owner) bind(c)
      import
      type(c_ptr), value :: owner
    end function
    integer(c_int) function on_owner(owner) bind(c)
      import
      type(c_ptr), value :: owner
    end function
    integer(c_int) function on_handle(owner, handle) bind(c)
      import
      type(c_ptr), value :: owner
      integer(c_int64_t), value :: handle
    end function
    integer(c_int) function making_handle(owner, from, handle) bind(c)
      import
      type(c_ptr), value :: owner
      integer(c_int64_t), value :: from
      integer(c_int64_t), intent(inout) :: handle
    end function
    integer(c_int) function creating(owner, desc, handle) bind(c)
      import
      type(c_ptr), value :: owner, desc
      integer(c_int64_t), intent(inout) :: handle
    end function
    integer(c_int) function starting(owner, desc, request) bind(c)
      import
      type(c_ptr), value :: owner, desc
      type(c_ptr), intent(inout) :: request
    end function
    integer(c_int) function copying(owner, array, offset, values, count) bind(c)
      import
      type(c_ptr), value :: owner, values
      integer(c_int64_t), value :: array
      integer(c_size_t), value :: offset, count
    end function
  end interface

  procedure(fixed_text), bind(c, name="rankmux_version") :: c_version
  procedure(fixed_text), bind(c, name="rankmux_last_error") :: c_last_error
  procedure(text_of), bind(c, name="rankmux_backend") :: c_backend
  procedure(text_of), bind(c, name="rankmux_device") :: c_device
  procedure(on_owner), bind(c, name="rankmux_daemon_pid") :: c_daemon_pid
  procedure(on_owner), bind(c, name="rankmux_cancel") :: c_cancel
  procedure(on_owner), bind(c, name="rankmux_ready") :: c_ready
  procedure(on_owner), bind(c, name="rankmux_wait") :: c_wait
  procedure(on_handle), bind(c, name="rankmux_task_list_free") :: c_task_list_free
  procedure(on_handle), bind(c, name="rankmux_array_free") :: c_array_free
  procedure(on_handle), bind(c, name="rankmux_tensors_seal") :: c_tensors_seal
  procedure(on_handle), bind(c, name="rankmux_tensors_free") :: c_tensors_free
  procedure(making_handle), bind(c, name="rankmux_array_create") :: c_array_create
  procedure(making_handle), bind(c, name="rankmux_tensors_grant") :: c_tensors_grant
  procedure(making_handle), bind(c, name="rankmux_tensors_open") :: c_tensors_open
  procedure(creating), bind(c, name="rankmux_task_list_create") :: c_task_list_create
  procedure(creating), bind(c, name="rankmux_tensors_create") :: c_tensors_create
  procedure(starting), bind(c, name="rankmux_collocate_async") :: c_collocate_async
  procedure(starting), bind(c, name="rankmux_integrate_async") :: c_integrate_async
  procedure(starting), bind(c, name="rankmux_multiply_async") :: c_multiply_async
  procedure(starting), bind(c, name="rankmux_triples_async") :: c_triples_async
  procedure(copying), bind(c, name="rankmux_array_write") :: c_array_write
  procedure(copying), bind(c, name="rankmux_array_read") :: c_array_read

  interface
    integer(c_int) function c_connect(directory, client) bind(c, name="rankmux_connect")
      import
      character(kind=c_char), intent(in) :: directory(*)
      type(c_ptr), intent(inout) :: client
    end function
    subroutine c_disconnect(client) bind(c, name="rankmux_disconnect")
      import
      type(c_ptr), value :: client
    end subroutine
    integer(c_int) function c_alloc(client, bytes, data) bind(c, name="rankmux_alloc")
      import
      type(c_ptr), value :: client
      integer(c_size_t), value :: bytes
      type(c_ptr), intent(inout) :: data
    end function
    integer(c_int) function c_free(client, data) bind(c, name="rankmux_free")
      import
      type(c_ptr), value :: client, data
    end function
    integer(c_int) function c_array_grow(client, array, length) bind(c, name="rankmux_array_grow")
      import
      type(c_ptr), value :: client
      integer(c_int64_t), value :: array, length
    end function
    integer(c_int) function c_pack_create(client, values, count, array) &
        bind(c, name="rankmux_pack_create")
      import
      type(c_ptr), value :: client, values
      integer(c_size_t), value :: count
      integer(c_int64_t), intent(inout) :: array
    end function
    integer(c_int) function c_tensors_write(client, tensors, which, offset, values, count) &
        bind(c, name="rankmux_tensors_write")
      import
      type(c_ptr), value :: client, values
      integer(c_int64_t), value :: tensors
      integer(c_int), value :: which
      integer(c_size_t), value :: offset, count
    end function
    integer(c_int) function c_progress(request, fraction) bind(c, name="rankmux_progress")
      import
      type(c_ptr), value :: request
      real(c_double), intent(inout) :: fraction
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface
end module
