/* Physical constants, from CODATA 2022. */
#ifndef DK_BASE_CONSTANTS_H
#define DK_BASE_CONSTANTS_H

#define DK_PI 3.14159265358979323846
#define DK_LIGHT_SPEED 299792458.0           /* [m/s] */
#define DK_ELEMENTARY_CHARGE 1.602176634e-19 /* [C] */
#define DK_HBAR_C 197.3269804e-9             /* [eV m] */
#define DK_ELECTRON_RADIUS 2.8179403205e-15  /* [m] */
#define DK_ELECTRON_MASS 510998.95069        /* [eV] */
#define DK_PROTON_MASS 938272089.43          /* [eV] */
#define DK_MUON_MASS 105658375.5             /* [eV] */

#endif
