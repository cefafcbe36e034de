// A libzenohc session for tests. The library is loaded at run time, so the build does not need it.
#pragma once

#include <QString>

#include <array>
#include <atomic>
#include <deque>
#include <string>

namespace matchbench::test {

// Loads MATCHBENCH_ZENOH_LIBRARY, or the library that ./dev installs. Returns an error message, or "".
QString loadZenohLibrary();

// Storage for any struct of the C API. The largest, z_owned_config_t, has 2,008 bytes in version 1.7.2.
struct alignas(16) ZenohStorage {
    std::array<char, 4096> bytes{};
};

// Zenoh's threads update it.
struct CallbackCounter {
    std::atomic<int> callCount = 0;
    std::atomic<bool> isDropped = false;
};

// Every declaration lives as long as the session. Use all sessions from one thread.
class ZenohSession {
public:
    explicit ZenohSession(const QString& configPath);
    ZenohSession(const ZenohSession&) = delete;
    ZenohSession& operator=(const ZenohSession&) = delete;
    ~ZenohSession();

    void sendPut(const std::string& key, const char* payload = "");
    void sendDelete(const std::string& key);
    const CallbackCounter& sendQuery(const std::string& key);
    const CallbackCounter& sendLivelinessQuery(const std::string& key);
    const CallbackCounter& declareSubscriber(const std::string& key);
    const CallbackCounter& declareLivelinessSubscriber(const std::string& key);
    const CallbackCounter& declareQueryable(const std::string& key); // Replies once to each query.
    void declareToken(const std::string& key);
    // `entityName` is "publisher" or "querier". The result is for hasMatch().
    void* declareSender(const std::string& entityName, const std::string& key);
    static bool hasMatch(const std::string& entityName, void* sender);
    // For a client. Returns after the router has handled every previous message of this session, and this
    // session every previous message of the router, because the router finalizes even a denied query.
    void waitForRouter();

private:
    struct Entity {
        std::string name;
        ZenohStorage storage;
    };

    void* addEntity(const std::string& name);
    const CallbackCounter& declareReceiver(const std::string& functionName, bool isQueryable,
                                           const std::string& key);

    ZenohStorage m_storage;
    void* m_session = nullptr;
    std::deque<Entity> m_entities;
};

} // namespace matchbench::test
