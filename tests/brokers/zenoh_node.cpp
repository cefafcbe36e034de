// A plain libzenohc session in a process of its own, for tests and benchmarks.
//   zenoh-node CONFIG                            runs until it is killed, such as a router
//   zenoh-node CONFIG subscribe KEY COUNT        prints COUNT samples
//   zenoh-node CONFIG publish                    puts each "KEY PAYLOAD" line of standard input
#include <QtGlobal>
#include <zenoh.h>

#include <chrono>
#include <iostream>
#include <semaphore>
#include <string>
#include <thread>
#include <vector>

namespace {

struct Subscription {
    unsigned long remainingCount = 0;
    std::binary_semaphore completion{0};
};

void printSample(z_loaned_sample_t* sample, void* context) {
    z_view_string_t key;
    z_keyexpr_as_view_string(z_sample_keyexpr(sample), &key);
    z_owned_string_t payload;
    z_bytes_to_string(z_sample_payload(sample), &payload);
    for (const z_loaned_string_t* text : {z_view_string_loan(&key), z_string_loan(&payload)}) {
        std::cout << std::string_view(z_string_data(text), z_string_len(text)) << ' ';
    }
    std::cout << '\n';
    z_string_drop(z_string_move(&payload));
    auto& subscription = *static_cast<Subscription*>(context);
    if (--subscription.remainingCount == 0) {
        subscription.completion.release();
    }
}

bool receiveSamples(const z_loaned_session_t* session, const std::string& keyText,
                    Subscription& subscription) {
    z_view_keyexpr_t key;
    z_owned_closure_sample_t closure;
    z_closure_sample(&closure, printSample, nullptr, &subscription);
    if (z_view_keyexpr_from_str(&key, keyText.c_str()) != Z_OK ||
        z_declare_background_subscriber(session, z_view_keyexpr_loan(&key), z_closure_sample_move(&closure),
                                        nullptr) != Z_OK) {
        return false;
    }
    subscription.completion.acquire();
    return true;
}

bool publishLines(const z_loaned_session_t* session) {
    for (std::string keyText, payloadText;
         std::getline(std::cin, keyText, ' ') && std::getline(std::cin, payloadText);) {
        z_view_keyexpr_t key;
        z_owned_bytes_t payload;
        z_bytes_copy_from_str(&payload, payloadText.c_str());
        z_put_options_t options;
        z_put_options_default(&options);
        options.congestion_control = Z_CONGESTION_CONTROL_BLOCK;
        if (z_view_keyexpr_from_str(&key, keyText.c_str()) != Z_OK ||
            z_put(session, z_view_keyexpr_loan(&key), z_bytes_move(&payload), &options) != Z_OK) {
            return false;
        }
    }
    return true;
}

} // namespace

int main(int argc, char** argv) {
    std::ios::sync_with_stdio(false);
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const bool isSubscriber = arguments.size() == 4 && arguments[1] == "subscribe";
    const bool isPublisher = arguments.size() == 2 && arguments[1] == "publish";
    if (arguments.size() != 1 && !isSubscriber && !isPublisher) {
        qCritical("usage: zenoh-node CONFIG [subscribe KEY COUNT | publish]");
        return 2;
    }
    zc_init_log_from_env_or("error");
    z_owned_config_t config;
    z_owned_session_t session;
    if (zc_config_from_file(&config, arguments[0].c_str()) != Z_OK ||
        z_open(&session, z_config_move(&config), nullptr) != Z_OK) {
        qCritical("Could not open a session with config %s", arguments[0].c_str());
        return 2;
    }
    if (arguments.size() == 1) {
        while (true) {
            std::this_thread::sleep_for(std::chrono::hours(1));
        }
    }
    Subscription subscription{isSubscriber ? std::stoul(arguments[3]) : 0};
    const bool hasSucceeded = isSubscriber
                                  ? receiveSamples(z_session_loan(&session), arguments[2], subscription)
                                  : publishLines(z_session_loan(&session));
    z_session_drop(z_session_move(&session));
    return hasSucceeded ? 0 : 2;
}
