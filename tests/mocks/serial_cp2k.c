// As much of a CP2K without MPI as tests/cp2k/random_dense.cc needs: a library that imports BLAS
// and LAPACK, and binds them lazily. MOCK_VERSION replaces its release.

#include <stdio.h>
#include <stdlib.h>

void dgemm_(void), zgemm_(void), dsymm_(void), dsyrk_(void), dtrmm_(void), ztrmm_(void);
void dtrsm_(void), ztrsm_(void), dpotrf_(void), zpotrf_(void), dpotri_(void), zpotri_(void);
void dtrtri_(void), ztrtri_(void), dsyevd_(void), zheevd_(void);

void never_called(void) {
  dgemm_(), zgemm_(), dsymm_(), dsyrk_(), dtrmm_(), ztrmm_(), dtrsm_(), ztrsm_();
  dpotrf_(), zpotrf_(), dpotri_(), zpotri_(), dtrtri_(), ztrtri_(), dsyevd_(), zheevd_();
}

void cp2k_get_version(char* text, int length) {
  const char* version = getenv("MOCK_VERSION");
  snprintf(text, length, "CP2K version %s", version != NULL ? version : "2026.2");
}

__attribute__((weak)) void grid_library_init(void) {}
void cp2k_init(void) { grid_library_init(); }
void cp2k_finalize(void) {}
