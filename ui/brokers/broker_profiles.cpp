#include "ui/brokers/broker_profiles.h"

#include "core/sources/broker_url.h"
#include "ui/base/text_conversion.h"
#include "ui/brokers/keychain.h"

#include <QFileInfo>
#include <QSettings>

#include <algorithm>

namespace matchbench::ui {
namespace {

constexpr const char* profileArrayName = "brokerProfiles";

// A profile is also used from other working directories.
QString toAbsoluteCertificatePath(const std::string& path) {
    return path.empty() ? QString() : QFileInfo(toQString(path)).absoluteFilePath();
}

void writeProfile(QSettings& storage, const BrokerProfile& profile) {
    const BrokerSettings& settings = profile.settings;
    QStringList subscriptions;
    std::ranges::transform(settings.subscriptions, std::back_inserter(subscriptions), toQString);
    storage.setValue("name", profile.name);
    storage.setValue("protocol", toQString(getProtocolInfo(settings.protocol).id));
    storage.setValue("host", toQString(settings.host));
    storage.setValue("port", int{settings.port});
    storage.setValue("topic", toQString(settings.topic));
    storage.setValue("username", toQString(settings.username));
    storage.setValue("usesToken", profile.usesToken);
    storage.setValue("hasStoredSecret", profile.hasStoredSecret);
    storage.setValue("usesTls", settings.tls.isEnabled);
    storage.setValue("caCertificate", toAbsoluteCertificatePath(settings.tls.caCertificatePath));
    storage.setValue("clientCertificate", toAbsoluteCertificatePath(settings.tls.clientCertificatePath));
    storage.setValue("clientKey", toAbsoluteCertificatePath(settings.tls.clientKeyPath));
    storage.setValue("mqttVersion", static_cast<int>(settings.mqttVersion));
    storage.setValue("clientId", toQString(settings.clientId));
    storage.setValue("subscriptions", subscriptions);
}

BrokerProfile readProfile(const QSettings& storage) {
    const auto readText = [&](const char* key) { return storage.value(key).toString().toStdString(); };
    BrokerProfile profile{.name = storage.value("name").toString(),
                          .usesToken = storage.value("usesToken").toBool(),
                          .hasStoredSecret = storage.value("hasStoredSecret").toBool()};
    BrokerSettings& settings = profile.settings;
    for (const ProtocolInfo& info : getProtocols()) {
        settings.protocol = info.id == readText("protocol") ? info.protocol : settings.protocol;
    }
    settings.host = readText("host");
    settings.port = static_cast<std::uint16_t>(storage.value("port").toUInt());
    settings.topic = readText("topic");
    settings.username = readText("username");
    settings.tls = {storage.value("usesTls").toBool(), readText("caCertificate"),
                    readText("clientCertificate"), readText("clientKey")};
    settings.mqttVersion = static_cast<MqttVersion>(std::clamp(storage.value("mqttVersion").toInt(), 0, 2));
    settings.clientId = readText("clientId");
    for (const QString& subscription : storage.value("subscriptions").toStringList()) {
        settings.subscriptions.push_back(subscription.toStdString());
    }
    return profile;
}

// A null `replacement` only removes the profile `name`.
void replaceProfile(const QString& name, const BrokerProfile* replacement) {
    const std::vector<BrokerProfile> previousProfiles = loadBrokerProfiles();
    std::vector<BrokerProfile> profiles = previousProfiles;
    std::erase_if(profiles, [&](const BrokerProfile& profile) { return profile.name == name; });
    if (replacement != nullptr) {
        profiles.insert(profiles.begin(), *replacement);
    }
    QSettings storage;
    storage.remove(profileArrayName);
    storage.beginWriteArray(profileArrayName);
    QStringList usedKeys;
    for (std::size_t i = 0; i < profiles.size(); ++i) {
        storage.setArrayIndex(static_cast<int>(i));
        writeProfile(storage, profiles[i]);
        usedKeys += profiles[i].hasStoredSecret ? makeKeychainKey(profiles[i]) : QString();
    }
    storage.endArray();
    for (const BrokerProfile& previous : previousProfiles) {
        if (previous.hasStoredSecret && !usedKeys.contains(makeKeychainKey(previous))) {
            deleteKeychainSecret(makeKeychainKey(previous));
        }
    }
}

} // namespace

std::vector<BrokerProfile> loadBrokerProfiles() {
    constexpr int maxProfileCount = 1000;
    QSettings storage;
    std::vector<BrokerProfile> profiles(
        static_cast<std::size_t>(std::clamp(storage.beginReadArray(profileArrayName), 0, maxProfileCount)));
    for (std::size_t i = 0; i < profiles.size(); ++i) {
        storage.setArrayIndex(static_cast<int>(i));
        profiles[i] = readProfile(storage);
    }
    storage.endArray();
    return profiles;
}

void saveBrokerProfile(const BrokerProfile& profile) {
    replaceProfile(profile.name, &profile);
}

void removeBrokerProfile(const QString& name) {
    replaceProfile(name, nullptr);
}

QString makeKeychainKey(const BrokerProfile& profile) {
    return toQString(formatBrokerUrl(profile.settings)) + (profile.usesToken ? " token" : "");
}

} // namespace matchbench::ui
