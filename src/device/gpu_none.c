/* A build without CUDA: no GPU starts, so nothing after dk_gpu_start is ever reached. */
#include "device/gpu.h"

#include "base/error.h"

static dk_status no_cuda(void)
{
    return DK_FAIL(DK_DEVICE_ERROR,
                   "no GPU: this build has no CUDA; build again with nvcc on PATH");
}

dk_status dk_gpu_count(int *count)
{
    *count = 0;
    return no_cuda();
}

dk_status dk_gpu_describe(int index, dk_device *device)
{
    (void)index, (void)device;
    return no_cuda();
}

dk_status dk_gpu_start(int index, dk_gpu_speed *speed)
{
    (void)index, (void)speed;
    return no_cuda();
}

dk_status dk_gpu_select(int index)
{
    (void)index;
    return no_cuda();
}

dk_status dk_gpu_wait(void)
{
    return no_cuda();
}

dk_status dk_gpu_allocate(size_t size, void **data)
{
    (void)size, (void)data;
    return no_cuda();
}

void dk_gpu_free(void *data)
{
    (void)data;
}

dk_status dk_gpu_copy(void *to, const void *from, size_t size)
{
    (void)to, (void)from, (void)size;
    return no_cuda();
}

dk_status dk_gpu_fill(void *data, int byte, size_t size)
{
    (void)data, (void)byte, (void)size;
    return no_cuda();
}
