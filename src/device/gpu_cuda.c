#include "device/gpu.h"

#include "device/cuda_status.h"

#include <stdio.h>

dk_status dk_gpu_count(int *count)
{
    *count = 0;
    const cudaError_t error = cudaGetDeviceCount(count);
    if (error == cudaSuccess && *count > 0)
        return DK_OK;
    *count = 0;
    (void)cudaGetLastError();
    int driver = 0;
    (void)cudaDriverGetVersion(&driver);
    if (driver == 0)
        return DK_FAIL(DK_DEVICE_ERROR, "no GPU: no NVIDIA driver is installed");
    if (error == cudaErrorInsufficientDriver)
        return DK_FAIL(DK_DEVICE_ERROR,
                       "no GPU: the NVIDIA driver is for CUDA %d, and this build "
                       "needs CUDA %d",
                       driver / 1000, CUDART_VERSION / 1000);
    return DK_FAIL(DK_DEVICE_ERROR, "no GPU: %s", cudaGetErrorString(error));
}

dk_status dk_gpu_describe(int index, dk_device *device)
{
    struct cudaDeviceProp properties;
    DK_TRY(dk_cuda_status(cudaGetDeviceProperties(&properties, index), "describing the GPU"));
    (void)snprintf(device->model, sizeof device->model, "%s", properties.name);
    device->units = properties.multiProcessorCount;
    device->memory = properties.totalGlobalMem;
    return DK_OK;
}

dk_status dk_gpu_select(int index)
{
    return dk_cuda_status(cudaSetDevice(index), "starting the GPU");
}

dk_status dk_gpu_wait(void)
{
    return dk_cuda_status(cudaDeviceSynchronize(), "waiting for the GPU");
}

static dk_status get_attribute(enum cudaDeviceAttr attribute, int index, int *value)
{
    return dk_cuda_status(cudaDeviceGetAttribute(value, attribute, index), "describing the GPU");
}

dk_status dk_gpu_start(int index, dk_gpu_speed *speed)
{
    int count = 0, kilohertz = 0, single_to_double = 0;
    DK_TRY(dk_gpu_count(&count));
    if (index >= count)
        return DK_FAIL(DK_DEVICE_ERROR, "there is no cuda:%d; the last GPU is cuda:%d", index,
                       count - 1);
    DK_TRY(dk_gpu_select(index));
    DK_TRY(dk_gpu_probe());
    DK_TRY(get_attribute(cudaDevAttrMultiProcessorCount, index, &speed->multiprocessors));
    DK_TRY(get_attribute(cudaDevAttrClockRate, index, &kilohertz));
    DK_TRY(get_attribute(cudaDevAttrSingleToDoublePrecisionPerfRatio, index, &single_to_double));
    /* 128 single-precision lanes a multiprocessor. Some cards have 64; timing corrects for that. */
    speed->clock = 1e3 * kilohertz;
    speed->fma_rate = speed->multiprocessors * speed->clock * 128 / single_to_double;
    return DK_OK;
}

dk_status dk_gpu_allocate(size_t size, void **data)
{
    const dk_status status = dk_cuda_status(cudaMalloc(data, size), "allocating memory");
    if (status != DK_NO_MEMORY)
        return status;
    size_t available = 0, total = 0;
    (void)cudaMemGetInfo(&available, &total);
    return DK_FAIL(status, "%.3g GB of GPU memory are needed, and %.3g GB are free",
                   1e-9 * (double)size, 1e-9 * (double)available);
}

void dk_gpu_free(void *data)
{
    (void)cudaFree(data);
}

dk_status dk_gpu_copy(void *to, const void *from, size_t size)
{
    return dk_cuda_status(cudaMemcpy(to, from, size, cudaMemcpyDefault), "copying");
}

dk_status dk_gpu_fill(void *data, int byte, size_t size)
{
    return dk_cuda_status(cudaMemset(data, byte, size), "filling memory");
}
