/* Checking and copying of elements. */
#ifndef DK_LATTICE_ELEMENT_H
#define DK_LATTICE_ELEMENT_H

#include <driftkick/element.h>

enum { DK_FRINGE_INTEGRALS = 10 };

/* Refuse what cannot be tracked. The message names the attribute, not the element. */
dk_status dk_element_check(const dk_element *element);

/* One block that holds the element and all that it points to; NULL without memory. It never
 * changes, so any threads may share it. Each user releases it once. */
const dk_element *dk_element_copy(const dk_element *element);
const dk_element *dk_element_share(const dk_element *copy);
void dk_element_release(const dk_element *copy); /* may be NULL */

/* Whether all their fields, and what those point to, are equal. */
bool dk_elements_equal(const dk_element *a, const dk_element *b);

/* A copy of `edited` that has changed as `before` did to become `after`. */
const dk_element *dk_element_merge(const dk_element *edited, const dk_element *before,
                                   const dk_element *after);

/* normal[order] or skew[order], which is 0 past the element's order or where there is no array. */
double dk_element_normal(const dk_element *element, int order);
double dk_element_skew(const dk_element *element, int order);

/* h of a thick magnet [1/m]; 0 for any other element, or without a length. */
double dk_element_curvature(const dk_element *element);

/* Whether it is TRANSPORT's face to second order. */
bool dk_face_is_transport(const dk_face *face);

#endif
