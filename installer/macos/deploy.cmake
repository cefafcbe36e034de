# Copies Qt into the bundle and signs it ad hoc, without which Apple silicon runs nothing.
set(bundle ${CPACK_TEMPORARY_INSTALL_DIRECTORY}/Matchbench.app)
execute_process(COMMAND ${CPACK_QT_PREFIX}/bin/macdeployqt ${bundle} -libpath=${CPACK_QT_PREFIX}/lib
                        -executable=${bundle}/Contents/MacOS/matchbench-cli
                COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND codesign --force --deep --sign - ${bundle} COMMAND_ERROR_IS_FATAL ANY)
