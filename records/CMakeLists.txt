find_path(STWLAB_RAPIDJSON_DIR rapidjson/reader.h REQUIRED)

# The result file, which the runner and the command both read and write.
add_library(stwlab_records STATIC read_json.cc write_json.cc)
target_include_directories(stwlab_records SYSTEM PUBLIC "${STWLAB_RAPIDJSON_DIR}")
target_link_libraries(stwlab_records PRIVATE stwlab_strict)
