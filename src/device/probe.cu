#include "device/cuda_status.h"

static __global__ void empty_kernel(void)
{
}

dk_status dk_gpu_probe(void)
{
    cudaFuncAttributes attributes;
    return dk_cuda_status(cudaFuncGetAttributes(&attributes, empty_kernel), "loading the kernels");
}
