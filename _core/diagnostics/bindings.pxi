# Bindings of the kernels in this folder.
