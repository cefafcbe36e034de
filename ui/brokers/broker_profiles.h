// Named connection settings in QSettings. A profile never contains a password or a token. GUI thread only.
#pragma once

#include "core/sources/broker_settings.h"

#include <QString>

#include <vector>

namespace matchbench::ui {

struct BrokerProfile {
    QString name;
    BrokerSettings settings;
    bool usesToken = false;
    bool hasStoredSecret = false; // In the system keychain.
};

// The most recently saved profile is first.
std::vector<BrokerProfile> loadBrokerProfiles();
// Replaces a profile with the same name. Both delete a keychain entry that no profile uses any more.
void saveBrokerProfile(const BrokerProfile& profile);
void removeBrokerProfile(const QString& name);
// Has the scheme, user, host and port, so that a stored secret is never sent to another server.
QString makeKeychainKey(const BrokerProfile& profile);

} // namespace matchbench::ui
