# What our headers include, and the library that goes with it, are copied to lib/kjudge/vendor/. A
# user's file then compiles on a machine that has none of them, and against the versions that kjudge
# itself was built with.

set(KJUDGE_VENDOR_DIR "${KJUDGE_LIB_DIR}/vendor")

block()
  get_target_property(fmt_include fmt::fmt INTERFACE_INCLUDE_DIRECTORIES)
  pkg_get_variable(highway_include libhwy includedir)
  file(REMOVE_RECURSE "${KJUDGE_VENDOR_DIR}")
  file(COPY "${KJUDGE_DLPACK_INCLUDE}/dlpack" "${highway_include}/hwy" DESTINATION "${KJUDGE_VENDOR_DIR}/include")
  # Only problems get this, and as headers alone. A solution may link a fmt of its own.
  file(COPY "${fmt_include}/fmt" DESTINATION "${KJUDGE_VENDOR_DIR}/sdk-include")

  # Everything links this copy, since --vector-target steers only the Highway that it shares.
  list(GET highway_LINK_LIBRARIES 0 library)
  file(COPY "${library}" DESTINATION "${KJUDGE_VENDOR_DIR}/lib" FOLLOW_SYMLINK_CHAIN)
  cmake_path(GET library FILENAME name)
  target_link_libraries(kjudge_highway INTERFACE "${KJUDGE_VENDOR_DIR}/lib/${name}")
endblock()
