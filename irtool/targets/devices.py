"""The devices that a model can be held against, by name."""

from irtool.errors import UsageError, did_you_mean
from irtool.targets import litert
from irtool.targets.device import Device
from irtool.targets.gpu import GPU
from irtool.targets.micro import MICRO
from irtool.targets.xnnpack import XNNPACK

CPU = Device("the CPU", litert.KERNELS, litert.form, custom_codes=None)
DEVICES = {"cpu": CPU, "gpu": GPU, "xnnpack": XNNPACK, "micro": MICRO}


def find_device(name: str) -> Device:
    if name.lower() not in DEVICES:
        advice = did_you_mean(name.lower(), DEVICES) or f"; there are {', '.join(DEVICES)}"
        raise UsageError(f"there is no target '{name}'{advice}")
    return DEVICES[name.lower()]
