/* CUDA's errors as ours, for the runtime and for the shells of kernels. */
#ifndef DK_DEVICE_CUDA_STATUS_H
#define DK_DEVICE_CUDA_STATUS_H

#include "base/error.h"
#include "device/context.h"

#include <cuda_runtime_api.h>

static inline dk_status dk_cuda_status(cudaError_t error, const char *doing)
{
    if (error == cudaSuccess)
        return DK_OK;
    (void)cudaGetLastError(); /* or it would be reported again */
    return DK_FAIL(error == cudaErrorMemoryAllocation ? DK_NO_MEMORY : DK_DEVICE_ERROR,
                   "CUDA failed while %s: %s%s", doing, cudaGetErrorString(error),
                   error == cudaErrorNoKernelImageForDevice
                       ? "; build again with this card in CUDA_ARCHS"
                       : "");
}

/* Wait for the launches so far. */
static inline dk_status dk_cuda_finish(const char *doing)
{
    DK_TRY(dk_cuda_status(cudaGetLastError(), doing));
    return dk_cuda_status(cudaStreamSynchronize(0), doing);
}

#endif
