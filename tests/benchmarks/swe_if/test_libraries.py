from packaging.requirements import Requirement

from pytest_ifevalcode.benchmarks.swe_if.libraries import big_toolchains


def pins(machine):
    toolchains = big_toolchains(["geopandas", "tensorflow"], [])
    listed = [Requirement(pin) for toolchain in toolchains for pin in toolchain.pip]
    return {
        f"{each.name}{each.specifier}"
        for each in listed
        if not each.marker or each.marker.evaluate({"platform_machine": machine})
    }


def test_arm_is_given_none_of_the_pins_that_have_no_wheel_for_it():
    intel, arm = pins("x86_64"), pins("aarch64")
    assert intel - arm == {"psutil==5.9.5", "fiona==1.10.1", "tensorflow==2.11.1"}
    assert arm - intel == {"psutil==6.0.0", "tensorflow-cpu-aws==2.11.0"}
