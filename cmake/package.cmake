# `cmake --install` gives the binary, the docs and the examples. The .deb adds the service and its configuration.
include(GNUInstallDirs)

install(TARGETS freshet COMPONENT program)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DOCDIR} USE_SOURCE_PERMISSIONS COMPONENT program
        PATTERN __pycache__ EXCLUDE)
install(FILES README.md DESTINATION ${CMAKE_INSTALL_DOCDIR} COMPONENT program OPTIONAL)

install(FILES packaging/freshet.service DESTINATION /lib/systemd/system COMPONENT service EXCLUDE_FROM_ALL)
install(FILES packaging/freshet.toml packaging/environment DESTINATION /etc/freshet COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Freshet project")
set(CPACK_PACKAGE_DESCRIPTION "Reads ratings and implicit events from Kafka, and publishes fresh neighbours\nand recommendations to a topic.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL program service)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "passwd, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "kcat, python3-confluent-kafka")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(control_files conffiles postinst prerm postrm)
list(TRANSFORM control_files PREPEND ${PROJECT_SOURCE_DIR}/packaging/debian/ OUTPUT_VARIABLE
                                                                            CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA)
include(CPack)
