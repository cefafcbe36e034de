// Passwords and tokens in the system keychain, without a fallback to a file. The calls are asynchronous. A
// callback is dropped if its `receiver` is destroyed. GUI thread only.
#pragma once

#include <QObject>

#include <expected>
#include <functional>

namespace matchbench::ui {

// The secret, or why the keychain failed.
using KeychainResult = std::expected<QString, QString>;
using KeychainCallback = std::function<void(const KeychainResult&)>;

// False if the build has no keychain support. Every call then fails.
bool isKeychainBuilt();
void readKeychainSecret(const QString& key, QObject* receiver, const KeychainCallback& onFinished);
void writeKeychainSecret(const QString& key, const QString& secret, QObject* receiver,
                         const KeychainCallback& onFinished);
void deleteKeychainSecret(const QString& key);

} // namespace matchbench::ui
