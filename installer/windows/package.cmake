# Makes the portable zip and the installer. The target windows-packages runs it.
cmake_minimum_required(VERSION 4.4)
set(name matchbench-${VERSION}-windows)
set(stage ${BUILD}/${name})
file(REMOVE_RECURSE ${stage})
file(MAKE_DIRECTORY ${OUT})
execute_process(COMMAND ${CMAKE_COMMAND} --install ${BUILD} --component program --strip --prefix ${stage}
                OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)
file(GLOB runtime ${stage}/lib*.dll)
execute_process(COMMAND ${STRIP} ${runtime} COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_COMMAND} -E tar cf ${OUT}/${name}.zip --format=zip ${name}
                WORKING_DIRECTORY ${BUILD} COMMAND_ERROR_IS_FATAL ANY)

# The uninstaller deletes by name, so a user's files in the same directory stay. A directory follows its contents.
file(GLOB_RECURSE installed LIST_DIRECTORIES true RELATIVE ${stage} ${stage}/*)
list(SORT installed ORDER DESCENDING)
foreach(path IN LISTS installed)
  string(REPLACE / \\ windows_path ${path})
  if(IS_DIRECTORY ${stage}/${path})
    string(APPEND removals "RMDir \"$INSTDIR\\${windows_path}\"\n")
  else()
    string(APPEND removals "Delete \"$INSTDIR\\${windows_path}\"\n")
  endif()
endforeach()
file(WRITE ${BUILD}/removals.nsh "${removals}")

# Debian's NSIS has the 64-bit stubs that wine runs; the official one has only 32-bit stubs.
if(CMAKE_HOST_WIN32)
  set(target x86-unicode)
else()
  set(target amd64-unicode)
endif()
cmake_path(NATIVE_PATH stage native_stage)
execute_process(COMMAND ${MAKENSIS} -V2 -WX -DTARGET=${target} -DVERSION=${VERSION} -DSTAGE=${native_stage}
                        -DREMOVALS=${BUILD}/removals.nsh -DOUT=${OUT}/matchbench-${VERSION}-setup.exe
                        ${CMAKE_CURRENT_LIST_DIR}/setup.nsi
                COMMAND_ERROR_IS_FATAL ANY)
