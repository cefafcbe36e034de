#include "ui/brokers/keychain.h"

#ifdef MATCHBENCH_KEYCHAIN
#include <QCoreApplication>
#include <qt6keychain/keychain.h>
#endif

namespace matchbench::ui {

#ifdef MATCHBENCH_KEYCHAIN

namespace {

// The job deletes itself when it finishes.
template <class Job>
Job* makeKeychainJob(const QString& key) {
    auto* job = new Job(QCoreApplication::applicationName());
    job->setKey(key);
    job->setInsecureFallback(false);
    return job;
}

KeychainResult makeKeychainResult(const QKeychain::Job& job, const QString& secret) {
    return job.error() == QKeychain::NoError ? KeychainResult(secret) : std::unexpected(job.errorString());
}

} // namespace

bool isKeychainBuilt() {
    return true;
}

void readKeychainSecret(const QString& key, QObject* receiver, const KeychainCallback& onFinished) {
    auto* job = makeKeychainJob<QKeychain::ReadPasswordJob>(key);
    QObject::connect(job, &QKeychain::Job::finished, receiver,
                     [job, onFinished] { onFinished(makeKeychainResult(*job, job->textData())); });
    job->start();
}

void writeKeychainSecret(const QString& key, const QString& secret, QObject* receiver,
                         const KeychainCallback& onFinished) {
    auto* job = makeKeychainJob<QKeychain::WritePasswordJob>(key);
    job->setTextData(secret);
    QObject::connect(job, &QKeychain::Job::finished, receiver,
                     [job, onFinished] { onFinished(makeKeychainResult(*job, {})); });
    job->start();
}

void deleteKeychainSecret(const QString& key) {
    makeKeychainJob<QKeychain::DeletePasswordJob>(key)->start();
}

#else

bool isKeychainBuilt() {
    return false;
}

void readKeychainSecret(const QString& /*key*/, QObject* /*receiver*/, const KeychainCallback& onFinished) {
    onFinished(std::unexpected(QObject::tr("This build has no keychain support")));
}

void writeKeychainSecret(const QString& key, const QString& /*secret*/, QObject* receiver,
                         const KeychainCallback& onFinished) {
    readKeychainSecret(key, receiver, onFinished);
}

void deleteKeychainSecret(const QString& /*key*/) {}

#endif

} // namespace matchbench::ui
