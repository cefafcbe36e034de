#include "tests/support/zenoh_session.h"

#include <QFile>
#include <QLibrary>

namespace matchbench::test {
namespace {

QLibrary& getZenohLibrary() {
    static QLibrary library(
        qEnvironmentVariable("MATCHBENCH_ZENOH_LIBRARY", TEST_DATA "/../../build/zenohc/lib/libzenohc"));
    return library;
}

// Every parameter of the functions used here is a pointer.
template <class Result = void, class... Pointers>
Result callZenoh(const std::string& name, Pointers... pointers) {
    const QFunctionPointer symbol = getZenohLibrary().resolve(name.c_str());
    if (symbol == nullptr) {
        qFatal("libzenohc has no symbol %s", name.c_str());
    }
    return reinterpret_cast<Result (*)(
        std::conditional_t<std::is_null_pointer_v<Pointers>, void*, Pointers>...)>(symbol)(pointers...);
}

template <class... Pointers>
void callZenohChecked(const std::string& name, Pointers... pointers) {
    if (const int result = +callZenoh<std::int8_t>(name, pointers...); result != 0) {
        qFatal("%s returned %d", name.c_str(), result);
    }
}

// The result refers to `view` and `key`. A default argument lives until the end of the calling statement.
void* loanKeyExpression(const std::string& key, ZenohStorage&& view = {}) {
    callZenohChecked("z_view_keyexpr_from_str", &view, key.c_str());
    return callZenoh<void*>("z_view_keyexpr_loan", &view);
}

void countCallback(void* /*argument*/, void* context) {
    ++static_cast<CallbackCounter*>(context)->callCount;
}

void replyToQuery(void* query, void* context) {
    countCallback(query, context);
    ZenohStorage payload;
    callZenohChecked("z_bytes_copy_from_str", &payload, "");
    callZenohChecked("z_query_reply", query, callZenoh<void*>("z_query_keyexpr", query), &payload, nullptr);
}

void markClosureDropped(void* context) {
    auto* counter = static_cast<CallbackCounter*>(context);
    counter->isDropped = true;
    counter->isDropped.notify_all();
}

// Zenoh may drop the closure of an unanswered query after its session, so counters are never destroyed.
CallbackCounter& makeClosure(std::string_view argumentName, ZenohStorage& closure) {
    static auto* const counters = new std::deque<CallbackCounter>;
    CallbackCounter& counter = counters->emplace_back();
    callZenoh("z_closure_" + std::string(argumentName), &closure,
              argumentName == "query" ? replyToQuery : countCallback, markClosureDropped, &counter);
    return counter;
}

} // namespace

QString loadZenohLibrary() {
    getZenohLibrary().setLoadHints(QLibrary::PreventUnloadHint); // Its threads run until the process exits.
    return getZenohLibrary().load() ? QString() : getZenohLibrary().errorString();
}

ZenohSession::ZenohSession(const QString& configPath) {
    ZenohStorage config;
    callZenohChecked("zc_config_from_file", &config, QFile::encodeName(configPath).constData());
    callZenohChecked("z_open", &m_storage, &config, nullptr);
    m_session = callZenoh<void*>("z_session_loan", &m_storage);
}

ZenohSession::~ZenohSession() {
    for (Entity& entity : m_entities) {
        callZenoh("z_" + entity.name + "_drop", &entity.storage);
    }
    callZenoh("z_session_drop", &m_storage);
}

void ZenohSession::sendPut(const std::string& key, const char* payload) {
    ZenohStorage bytes;
    callZenohChecked("z_bytes_copy_from_str", &bytes, payload);
    callZenohChecked("z_put", m_session, loanKeyExpression(key), &bytes, nullptr);
}

void ZenohSession::sendDelete(const std::string& key) {
    callZenohChecked("z_delete", m_session, loanKeyExpression(key), nullptr);
}

const CallbackCounter& ZenohSession::sendQuery(const std::string& key) {
    ZenohStorage closure;
    const CallbackCounter& counter = makeClosure("reply", closure);
    callZenohChecked("z_get", m_session, loanKeyExpression(key), "", &closure, nullptr);
    return counter;
}

const CallbackCounter& ZenohSession::sendLivelinessQuery(const std::string& key) {
    ZenohStorage closure;
    const CallbackCounter& counter = makeClosure("reply", closure);
    callZenohChecked("z_liveliness_get", m_session, loanKeyExpression(key), &closure, nullptr);
    return counter;
}

const CallbackCounter& ZenohSession::declareSubscriber(const std::string& key) {
    return declareReceiver("z_declare_subscriber", false, key);
}

const CallbackCounter& ZenohSession::declareLivelinessSubscriber(const std::string& key) {
    return declareReceiver("z_liveliness_declare_subscriber", false, key);
}

const CallbackCounter& ZenohSession::declareQueryable(const std::string& key) {
    return declareReceiver("z_declare_queryable", true, key);
}

void ZenohSession::declareToken(const std::string& key) {
    callZenohChecked("z_liveliness_declare_token", m_session, addEntity("liveliness_token"),
                     loanKeyExpression(key), nullptr);
}

void* ZenohSession::declareSender(const std::string& entityName, const std::string& key) {
    void* sender = addEntity(entityName);
    callZenohChecked("z_declare_" + entityName, m_session, sender, loanKeyExpression(key), nullptr);
    return callZenoh<void*>("z_" + entityName + "_loan", sender);
}

bool ZenohSession::hasMatch(const std::string& entityName, void* sender) {
    bool isMatching = false;
    callZenohChecked("z_" + entityName + "_get_matching_status", sender, &isMatching);
    return isMatching;
}

void ZenohSession::waitForRouter() {
    sendQuery("@barrier").isDropped.wait(false); // No wildcard matches this key.
}

void* ZenohSession::addEntity(const std::string& name) {
    return &m_entities.emplace_back(name).storage;
}

const CallbackCounter& ZenohSession::declareReceiver(const std::string& functionName, bool isQueryable,
                                                     const std::string& key) {
    ZenohStorage closure;
    const CallbackCounter& counter = makeClosure(isQueryable ? "query" : "sample", closure);
    callZenohChecked(functionName, m_session, addEntity(isQueryable ? "queryable" : "subscriber"),
                     loanKeyExpression(key), &closure, nullptr);
    return counter;
}

} // namespace matchbench::test
