// Each function reads the arguments of one routine of BLAS or LAPACK, and of its counterparts for
// complex numbers and in ScaLAPACK.

#ifndef RANKMUX_CLIENT_CP2K_DENSE_ROUTINES_H_
#define RANKMUX_CLIENT_CP2K_DENSE_ROUTINES_H_

#include "client/cp2k/dense/arguments.h"

namespace rankmux::cp2k::dense {

void ReadGemm(Arguments& in);
void ReadSymm(Arguments& in);  // Real only.
void ReadSyrk(Arguments& in);  // Real only.
void ReadTrmm(Arguments& in);
void ReadTrsm(Arguments& in);
void ReadPotrf(Arguments& in);
void ReadPotri(Arguments& in);
void ReadTrtri(Arguments& in);
void ReadSygst(Arguments& in);  // ScaLAPACK's only.
void ReadSyevd(Arguments& in);

// The arguments of CP2K's wrapper of ELPA, in the same way. It asks for the lowest `count`
// eigenpairs. They are: size, count, the matrix, the eigenvectors, the eigenvalues
void ReadElpa(Arguments& in);

}  // namespace rankmux::cp2k::dense

#endif  // RANKMUX_CLIENT_CP2K_DENSE_ROUTINES_H_
