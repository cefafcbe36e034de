#include "core/redis/script_runner.h"

#include "core/redis/lua/commands.h"
#include "core/redis/lua/sandbox.h"
#include "core/redis/script_protocol.h"
#include "core/text/strings.h"
#include "core/text/unicode.h"

#include <QCoreApplication>
#include <QDeadlineTimer>
#include <QProcess>

#include <algorithm>
#include <array>
#include <format>
#include <future>
#include <set>
#include <span>
#include <utility>

namespace matchbench {
namespace {

using namespace std::chrono_literals;

// The time that a script has to stop after its timeout or cancellation, before the child process is killed.
constexpr std::chrono::milliseconds gracePeriod = 300ms;

void addCommand(ReplyWriter& frame, std::size_t lineNumber,
                std::initializer_list<std::string_view> leadingArguments,
                std::span<const std::string> trailingArguments) {
    frame.beginArray();
    frame.writeInteger(static_cast<long long>(lineNumber));
    for (const std::string_view argument : leadingArguments) {
        frame.writeString(argument);
    }
    for (const std::string& argument : trailingArguments) {
        frame.writeString(argument);
    }
    frame.endArray();
}

ReplyWriter makeRequest(std::string_view requestType,
                        const std::function<void(ReplyWriter&)>& writeArguments = {}) {
    ReplyWriter frame;
    frame.beginArray();
    frame.writeString(requestType);
    if (writeArguments) {
        writeArguments(frame);
    }
    frame.endArray();
    return frame;
}

ReplyWriter makeHashLoadRequest(const Block& block) {
    return makeRequest(protocol::loadRequest, [&](ReplyWriter& frame) {
        for (std::size_t row = 0; row < block.size(); ++row) {
            const Message message = block.getMessage(row);
            if (const std::vector<std::string> fields = extractHashFields(message); !fields.empty()) {
                addCommand(frame, 0, {"HSET", *message.key}, fields);
            }
        }
    });
}

// `arguments` starts with the command name, and `commandName` is its upper-case form.
std::span<const std::string> getKeyArguments(std::string_view commandName,
                                             std::span<const std::string> arguments) {
    constexpr std::array<std::string_view, 5> keylessCommands{"KEYS", "SCAN", "DBSIZE", "PING", "ECHO"};
    constexpr std::array<std::string_view, 5> multiKeyCommands{"EXISTS", "MGET", "SUNION", "SINTER", "SDIFF"};
    if (arguments.size() < 2 || std::ranges::contains(keylessCommands, commandName)) {
        return {};
    }
    return arguments.subspan(1,
                             std::ranges::contains(multiKeyCommands, commandName) ? arguments.size() - 1 : 1);
}

// Returns the glob of the keys that the command lists or counts, or nullopt if it does neither.
std::optional<std::string> getListedKeyPattern(std::string_view commandName,
                                               std::span<const std::string> arguments) {
    if (commandName == "KEYS" && arguments.size() == 2) {
        return arguments[1];
    }
    if (commandName != "SCAN" && commandName != "DBSIZE") {
        return std::nullopt;
    }
    std::string pattern = "*";
    for (std::size_t index = 2; index + 1 < arguments.size(); index += 2) {
        if (toUpperCase(arguments[index]) == "MATCH") {
            pattern = arguments[index + 1];
        }
    }
    return pattern;
}

// The sandbox treats an omitted key as missing, so the reply of a script that reads one would be wrong.
void checkCallsForOmittedKeys(const KeyspaceSource& keyspace, ScriptResult& result) {
    const auto& omittedKeys = keyspace.lineNumbersByOmittedKey;
    std::set<std::string> listedPatterns;
    for (std::size_t callIndex = 0; callIndex < result.calls.size() && !omittedKeys.empty(); ++callIndex) {
        ScriptCall& call = result.calls[callIndex];
        const std::string commandName = call.arguments.empty() ? "" : toUpperCase(call.arguments.front());
        for (const std::string& key : getKeyArguments(commandName, call.arguments)) {
            if (const auto omittedKey = omittedKeys.find(key); omittedKey != omittedKeys.end()) {
                result.errorMessage = std::format(
                    "The key {} was not copied because of its size or type. Run the query on a server, or "
                    "replace keyspace line {} with the key's data.",
                    quoteExcerpt(key), omittedKey->second);
                call.reply = Value(Kind::Missing, {});
                result.reply = Value();
                result.warnings.clear();
                result.callCount = callIndex + 1;
                result.calls.resize(result.callCount);
                return;
            }
        }
        if (const auto pattern = getListedKeyPattern(commandName, call.arguments)) {
            listedPatterns.insert(*pattern);
        }
    }
    for (const auto& omittedKey : omittedKeys) {
        if (std::ranges::any_of(listedPatterns, [&](const std::string& pattern) {
                return matchesGlob(pattern, omittedKey.first);
            })) {
            result.warnings.push_back(
                std::format("KEYS, SCAN and DBSIZE skip the keys that were not copied, such as {}.",
                            quoteExcerpt(omittedKey.first)));
            return;
        }
    }
}

} // namespace

class ScriptRunner::ChildProcess {
public:
    ChildProcess() {
        m_process.setStandardErrorFile(QProcess::nullDevice());
        m_process.start(QCoreApplication::applicationDirPath() + "/matchbench-cli",
                        {QString::fromUtf8(scriptHostCommand)});
    }
    ChildProcess(const ChildProcess&) = delete;
    ChildProcess& operator=(const ChildProcess&) = delete;
    ~ChildProcess() {
        m_process.kill();
        m_process.waitForFinished();
    }

    bool waitUntilStarted() { return m_process.waitForStarted(); }
    bool hasKeyspace(const std::shared_ptr<const KeyspaceSource>& keyspace) const {
        return m_keyspace == keyspace;
    }

    // Not cancellable: the next script would need the same keyspace.
    bool loadKeyspace(const std::shared_ptr<const KeyspaceSource>& keyspace) {
        sendRequest(makeRequest(protocol::resetRequest,
                                [&](ReplyWriter& frame) { frame.writeString(keyspace->version.format()); }));
        const auto parts = keyspace->samples.getParts();
        for (std::size_t batchBegin = 0; batchBegin < parts.size(); batchBegin += 2 * getWorkerCount()) {
            std::vector<ReplyWriter> frames(std::min(2 * getWorkerCount(), parts.size() - batchBegin));
            parallelFor(frames.size(), {}, [&](std::size_t index, std::size_t) {
                frames[index] = makeHashLoadRequest(*parts[batchBegin + index].block);
            });
            for (const ReplyWriter& frame : frames) {
                sendRequest(frame);
            }
        }
        sendRequest(makeRequest(protocol::loadRequest, [&](ReplyWriter& frame) {
            for (const KeyspaceCommand& command : keyspace->commands) {
                addCommand(frame, command.lineNumber, {}, command.arguments);
            }
        }));
        sendRequest(makeRequest(protocol::errorsRequest));
        const auto response = receiveResponse(QDeadlineTimer(60s), {});
        if (response) {
            m_keyspace = keyspace;
            m_keyspaceErrors = protocol::unpackStrings(ValueView(*response));
            m_keyspaceErrors.insert(m_keyspaceErrors.begin(), keyspace->parseErrors.begin(),
                                    keyspace->parseErrors.end());
        }
        return response.has_value();
    }

    // Returns nullopt if the child crashed or did not respond; the caller must then discard it.
    std::optional<ScriptResult> runScript(const ScriptRequest& request, const std::stop_token& stopToken,
                                          std::chrono::milliseconds timeout) {
        if (!m_keyspaceErrors.empty()) {
            std::string errorMessage = m_keyspaceErrors.front();
            if (m_keyspaceErrors.size() > 1) {
                errorMessage +=
                    std::format(" In total, {} have errors.", formatCount(m_keyspaceErrors.size(), "line"));
            }
            return ScriptResult{{}, std::move(errorMessage)};
        }
        sendRequest(makeRequest(protocol::runRequest, [&](ReplyWriter& frame) {
            frame.writeString(request.script);
            frame.writeInteger(timeout.count());
            for (const std::vector<std::string>* strings : {&request.keys, &request.arguments}) {
                frame.beginArray();
                for (const std::string& text : *strings) {
                    frame.writeString(text);
                }
                frame.endArray();
            }
        }));
        const auto response = receiveResponse(QDeadlineTimer(timeout + gracePeriod), stopToken);
        return response ? std::optional(protocol::unpackScriptResult(ValueView(*response))) : std::nullopt;
    }

    bool isRunning() const { return m_process.state() == QProcess::Running; }

private:
    void sendRequest(const ReplyWriter& message) {
        const std::string frame = protocol::encodeFrame(message.getView());
        m_process.write(frame.data(), static_cast<qint64>(frame.size()));
        while (m_process.bytesToWrite() > 0 && m_process.waitForBytesWritten()) {
        }
    }

    std::optional<std::string> receiveResponse(QDeadlineTimer deadline, const std::stop_token& stopToken) {
        constexpr int pollIntervalMilliseconds = 5;
        bool isCancelSent = false;
        std::uint32_t frameSize = 0;
        const auto isFrameComplete = [&] {
            return m_process.peek(reinterpret_cast<char*>(&frameSize), sizeof frameSize) ==
                       sizeof frameSize &&
                   m_process.bytesAvailable() >= qint64{sizeof frameSize} + static_cast<qint64>(frameSize);
        };
        while (!isFrameComplete()) {
            // The deadline does not apply once the response has started, because the script has finished.
            if (!isRunning() || (frameSize == 0 && deadline.hasExpired())) {
                return std::nullopt;
            }
            if (stopToken.stop_requested() && !std::exchange(isCancelSent, true)) {
                sendRequest(makeRequest(protocol::cancelRequest));
                deadline = std::min(deadline, QDeadlineTimer(gracePeriod));
            }
            m_process.waitForReadyRead(pollIntervalMilliseconds);
        }
        std::string frame(frameSize, '\0');
        m_process.skip(sizeof frameSize);
        m_process.read(frame.data(), frameSize);
        return frame;
    }

    QProcess m_process;
    std::shared_ptr<const KeyspaceSource> m_keyspace;
    std::vector<std::string> m_keyspaceErrors;
};

ScriptRunner::ScriptRunner() {
    m_threadPool.setMaxThreadCount(1);
    m_threadPool.setExpiryTimeout(-1);
}

ScriptRunner::~ScriptRunner() {
    if (m_child) {
        runOnProcessThread([this] { m_child.reset(); });
    }
}

void ScriptRunner::runOnProcessThread(const std::function<void()>& function) {
    const auto task = std::make_shared<std::packaged_task<void()>>(function);
    std::future<void> future = task->get_future();
    m_threadPool.start([task] { (*task)(); });
    future.get();
}

ScriptResult ScriptRunner::run(const std::shared_ptr<const KeyspaceSource>& keyspace,
                               const ScriptRequest& request, const std::stop_token& stopToken,
                               std::chrono::milliseconds timeout) {
    ScriptResult result{{}, std::string(scriptCancelledError)};
    runOnProcessThread([&] {
        if (stopToken.stop_requested()) {
            return;
        }
        if (!m_child || !m_child->isRunning()) {
            m_child = std::make_unique<ChildProcess>();
            if (!m_child->waitUntilStarted()) {
                result.errorMessage = std::format(
                    "Scripts require matchbench-cli, which could not be started from the directory \"{}\".",
                    QCoreApplication::applicationDirPath().toStdString());
                return;
            }
        }
        m_loadCount += m_child->hasKeyspace(keyspace) ? 0 : 1;
        auto childResult = m_child->hasKeyspace(keyspace) || m_child->loadKeyspace(keyspace)
                               ? m_child->runScript(request, stopToken, timeout)
                               : std::nullopt;
        if (childResult) {
            result = std::move(*childResult);
            return;
        }
        if (!m_child->isRunning()) {
            result.errorMessage =
                "The script crashed the process that ran it. It could crash a real server too.";
        } else if (!stopToken.stop_requested()) {
            result.errorMessage = formatTimeoutError(timeout);
        }
        m_child.reset();
    });
    checkCallsForOmittedKeys(*keyspace, result);
    result.version = keyspace->version;
    return result;
}

} // namespace matchbench
