import pytest
from support.host_cuda import backend_for


@pytest.fixture(params=["wgsl", "cuda"])
def runner(request):
    """A backend for each kind of kernel. Without an NVIDIA GPU, CUDA runs as host C++."""
    return backend_for(request.param)
