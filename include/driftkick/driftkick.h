/* The whole C interface. docs/c-api.md is its guide. */
#ifndef DRIFTKICK_DRIFTKICK_H
#define DRIFTKICK_DRIFTKICK_H

#include <driftkick/at.h>
#include <driftkick/beam.h>
#include <driftkick/convert.h>
#include <driftkick/device.h>
#include <driftkick/files.h>
#include <driftkick/lattice.h>
#include <driftkick/match.h>
#include <driftkick/optics.h>
#include <driftkick/table.h>
#include <driftkick/track.h>
#include <driftkick/transport.h>

#endif
