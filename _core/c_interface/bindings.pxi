from cpython.pycapsule cimport PyCapsule_New


cdef extern from "c_interface/table.hpp":
    ctypedef struct mixwell_api:
        pass

    const char* MIXWELL_API_CAPSULE
    const mixwell_api kApi "mixwell::kApi"


c_api = PyCapsule_New(<void*>&kApi, MIXWELL_API_CAPSULE, NULL)
