// The topic options of Home Assistant's MQTT entities. Pure functions.
#pragma once

#include "core/access/config_file.h"

#include <string_view>

namespace matchbench {

// Whether an entity subscribes to the topic of the option `name`. That excludes `topic`, whose role depends
// on the platform.
inline bool isSubscribedTopicOption(std::string_view name) {
    return name.ends_with("state_topic") ||
           isListedWord("action_topic availability_topic battery_level_topic charging_topic cleaning_topic "
                        "current_humidity_topic current_temperature_topic docked_topic error_topic "
                        "fan_speed_topic image_topic json_attributes_topic last_reset_topic "
                        "latest_version_topic position_topic tilt_status_topic url_topic",
                        name);
}

inline bool isPublishedTopicOption(std::string_view name) {
    return name.ends_with("command_topic") || isListedWord("set_fan_speed_topic set_position_topic", name);
}

// Abbreviations are valid only in a discovery payload.
inline bool isSubscribedTopicAbbreviation(std::string_view name) {
    return name.ends_with("stat_t") ||
           isListedWord("act_t avty_t bat_lev_t chrg_t cln_t curr_temp_t dock_t err_t fanspd_t img_t "
                        "json_attr_t l_ver_t lrst_t pos_t tilt_status_t url_t",
                        name);
}

} // namespace matchbench
