// The child process: stores the keyspace and runs one script at a time.
#include "core/redis/lua/sandbox.h"
#include "core/redis/script_protocol.h"
#include "core/redis/script_runner.h"

#include <condition_variable>
#include <cstdio>
#include <deque>
#include <format>
#include <thread>

#ifdef Q_OS_WIN
#include <fcntl.h>
#include <io.h>
#else
#include <sys/resource.h>
#include <utility>
#endif

namespace matchbench {
namespace {

// A dedicated thread reads the requests, so that cancellation or the exit of the parent process is detected
// while a script is running.
class RequestQueue {
public:
    std::atomic<bool> isCancelled = false;

    [[noreturn]] void readRequests() {
        for (std::uint32_t frameSize = 0; std::fread(&frameSize, sizeof frameSize, 1, stdin) == 1;) {
            std::string frame(frameSize, '\0');
            if (std::fread(frame.data(), frameSize, 1, stdin) != 1) {
                break;
            }
            isCancelled = ValueView(frame).getItems().readNext().getText() == protocol::cancelRequest;
            const std::lock_guard lock(m_mutex);
            m_frames.push_back(std::move(frame));
            m_frameAvailable.notify_one();
        }
        std::_Exit(0);
    }

    std::string popFrame() {
        std::unique_lock lock(m_mutex);
        m_frameAvailable.wait(lock, [this] { return !m_frames.empty(); });
        std::string frame = std::move(m_frames.front());
        m_frames.pop_front();
        return frame;
    }

private:
    std::mutex m_mutex;
    std::condition_variable m_frameAvailable;
    std::deque<std::string> m_frames;
};

void sendResponse(const Value& message) {
    const std::string frame = protocol::encodeFrame(message.getView());
    std::fwrite(frame.data(), frame.size(), 1, stdout);
    std::fflush(stdout);
}

void loadKeyspace(ValueView::ItemCursor commands, Keyspace& keyspace, std::vector<std::string>& errors) {
    std::vector<std::string_view> arguments;
    while (!commands.empty()) {
        auto items = commands.readNext().getItems();
        const ValueView lineNumber = items.readNext();
        for (arguments.clear(); !items.empty();) {
            arguments.push_back(items.readNext().getText());
        }
        if (const auto error = keyspace.applyCommand(arguments)) {
            errors.push_back(std::format("Keyspace line {}: {}", lineNumber.getText(), *error));
        }
    }
}

} // namespace

int runScriptHost() {
#ifdef Q_OS_WIN
    _setmode(_fileno(stdin), _O_BINARY);
    _setmode(_fileno(stdout), _O_BINARY);
#else
    const rlimit coreDumpLimit{0, 0};
    setrlimit(RLIMIT_CORE, &coreDumpLimit);
#endif
    RequestQueue requestQueue;
    std::thread([&requestQueue] { requestQueue.readRequests(); }).detach();
    Keyspace keyspace;
    std::vector<std::string> errors;
    while (true) {
        const std::string frame = requestQueue.popFrame();
        auto items = ValueView(frame).getItems();
        const std::string_view requestType = items.readNext().getText();
        if (requestType == protocol::resetRequest) {
            keyspace = {};
            keyspace.version = ServerVersion::parse(items.readNext().getText()).value();
        } else if (requestType == protocol::loadRequest) {
            loadKeyspace(items, keyspace, errors);
        } else if (requestType == protocol::errorsRequest) {
            sendResponse(protocol::packStrings(std::exchange(errors, {})));
        } else if (requestType == protocol::runRequest) {
            ScriptRequest request(items.readNext().getText());
            const std::chrono::milliseconds timeout(static_cast<long long>(items.readNext().toDouble()));
            request.keys = protocol::unpackStrings(items.readNext());
            request.arguments = protocol::unpackStrings(items.readNext());
            runInSandbox(request, keyspace, timeout, requestQueue.isCancelled, [](ScriptResult result) {
                sendResponse(protocol::packScriptResult(std::move(result)));
            });
        }
    }
}

} // namespace matchbench
