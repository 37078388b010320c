/* mixwell's C interface: per-variable MCMC diagnostics for compiled Python extensions.
 *
 * Include Python.h first, call mixwell_import() once while holding the GIL, and keep the table that
 * it returns. There is nothing to link against. */
#ifndef MIXWELL_H
#define MIXWELL_H

#include <stddef.h>

/* Later versions only add figures, and members at the end of mixwell_api. */
#define MIXWELL_API_VERSION 1

/* A (chain, draw, variable) array of double or float. Strides are in bytes, and may be zero,
 * negative or unaligned. */
typedef struct {
  const void* data;
  size_t chains, draws, variables;
  ptrdiff_t chain_stride, draw_stride, variable_stride;
  int is_float32;
} mixwell_draws;

/* Each is the Python function or summary column of that name, with its default options. */
enum {
  MIXWELL_MEAN = 0,
  MIXWELL_SD = 1,
  MIXWELL_MEDIAN = 2,
  MIXWELL_MAD = 3,
  MIXWELL_QUANTILE = 4,  /* at `probability` */
  MIXWELL_HDI_LOWER = 5, /* of the interval that holds `probability` */
  MIXWELL_HDI_UPPER = 6,
  MIXWELL_RHAT = 7,
  MIXWELL_RHAT_BASIC = 8,
  MIXWELL_RHAT_INF = 9,
  MIXWELL_ESS_BULK = 10,
  MIXWELL_ESS_TAIL = 11,
  MIXWELL_ESS_MEAN = 12,
  MIXWELL_ESS_SD = 13,
  MIXWELL_ESS_QUANTILE = 14, /* at `probability` */
  MIXWELL_MCSE_MEAN = 15,
  MIXWELL_MCSE_SD = 16,
  MIXWELL_PARETO_KHAT = 17
};

typedef struct {
  int figure;
  /* From 0 to 1. Figures that take none ignore it. */
  double probability;
} mixwell_request;

enum {
  MIXWELL_OK = 0,
  /* A null pointer, no draws, or over 2e9 draws of one variable. */
  MIXWELL_BAD_DRAWS = 1,
  /* A null pointer, an unknown figure, a probability outside [0, 1], or threads below 1. */
  MIXWELL_BAD_REQUEST = 2,
  MIXWELL_NO_MEMORY = 3
};

typedef struct {
  /* The MIXWELL_API_VERSION of the installed package. */
  int version;

  /* Writes request r of variable v to out[r * draws->variables + v], on at most `threads` threads,
   * and returns MIXWELL_OK or an error. All requests share one sort. A figure that is undefined for
   * a variable is NaN. It needs no GIL, and several threads may call it at once. */
  int (*figures)(const mixwell_draws* draws, const mixwell_request* requests, size_t request_count,
                 double* out, int threads);
} mixwell_api;

#define MIXWELL_API_CAPSULE "mixwell._core.c_api"

#ifdef Py_PYTHON_H
/* Returns NULL, with an exception set, if mixwell is missing or older than this header. */
static inline const mixwell_api* mixwell_import(void) {
  const mixwell_api* api = (const mixwell_api*)PyCapsule_Import(MIXWELL_API_CAPSULE, 0);
  if (api && api->version < MIXWELL_API_VERSION) {
    PyErr_Format(PyExc_ImportError,
                 "this module needs version %d of mixwell's C interface, not %d; upgrade mixwell",
                 MIXWELL_API_VERSION, api->version);
    return NULL;
  }
  return api;
}
#endif

#endif
