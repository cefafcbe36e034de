# usage: ruby kafka_gateway.rb CONFIG.json
# A loopback proxy that adds TLS and SASL to a one-broker librdkafka mock cluster, which has neither. It appends
# the API key of each forwarded request, or the name of each offered SASL mechanism, to the file `log`.
require 'json'
require 'openssl'
require 'socket'

CONFIG = JSON.parse(File.read(ARGV.fetch(0)))
METADATA = 3
SASL_HANDSHAKE = 17
API_VERSIONS = 18
SASL_AUTHENTICATE = 36
UNSUPPORTED_SASL_MECHANISM = 33
SASL_AUTHENTICATION_FAILED = 58

def encode_string(text) = [text.bytesize, text].pack('na*')
def encode_bytes(bytes) = [bytes.bytesize, bytes].pack('Na*')
def read_frame(socket) = (size = socket.read(4)) && socket.read(size.unpack1('N'))
def append_log(entry) = File.write(CONFIG['log'], "#{entry}\n", mode: 'a')

# The server side of one SASL exchange. SCRAM is RFC 5802.
class SaslExchange
  attr_reader :is_complete

  def initialize(mechanism)
    @mechanism = mechanism
  end

  # Returns the server's message, or nil if the credentials are wrong.
  def handle_message(message)
    return @server_first ? verify_scram_proof(message) : start_scram(message) if @mechanism.start_with?('SCRAM')

    expected = @mechanism == 'PLAIN' ? "\0#{CONFIG['username']}\0#{CONFIG['password']}".b : "n,,\1auth=Bearer #{CONFIG['password']}\1\1"
    '' if (@is_complete = message == expected)
  end

  private

  def start_scram(message)
    @client_first = message.delete_prefix('n,,')
    @server_first = "r=#{@client_first[/,r=(.*)/, 1]}server,s=#{['salt'].pack('m0')},i=4096"
  end

  def verify_scram_proof(message)
    digest = OpenSSL::Digest.new(@mechanism.sub('SCRAM-SHA-', 'SHA'))
    salted_password = OpenSSL::KDF.pbkdf2_hmac(CONFIG['password'], salt: 'salt', iterations: 4096,
                                                                   length: digest.digest_length, hash: digest)
    client_final, _, proof = message.rpartition(',p=')
    transcript = [@client_first, @server_first, client_final].join(',')
    client_key = OpenSSL::HMAC.digest(digest, salted_password, 'Client Key')
    signature = OpenSSL::HMAC.digest(digest, digest.digest(client_key), transcript)
    @is_complete = @client_first.start_with?("n=#{CONFIG['username']},") &&
                   proof.unpack1('m').bytes == client_key.bytes.zip(signature.bytes).map { |a, b| a ^ b }
    server_key = OpenSSL::HMAC.digest(digest, salted_password, 'Server Key')
    "v=#{[OpenSSL::HMAC.digest(digest, server_key, transcript)].pack('m0')}" if @is_complete
  end
end

def forward_request(upstream, request)
  api_key, version = request.unpack('nn')
  append_log(api_key)
  upstream.write(encode_bytes(request))
  response = read_frame(upstream)
  if api_key == METADATA
    response.gsub(['127.0.0.1', CONFIG['upstream_port']].pack('a*N')) { ['127.0.0.1', CONFIG['port']].pack('a*N') }
  elsif api_key == API_VERSIONS && version.zero?
    header, api_count, apis = response.unpack('a6Na*')
    [header, api_count + 2, apis, SASL_HANDSHAKE, 0, 1, SASL_AUTHENTICATE, 0, 0].pack('a*Na*n6')
  else
    response
  end
end

def serve_client(client, upstream)
  exchange = nil
  while (request = read_frame(client))
    api_key, _, correlation_id, client_id_size = request.unpack('nna4n')
    body = request[10 + client_id_size..]
    if api_key == SASL_HANDSHAKE
      append_log(mechanism = body[2..])
      exchange = SaslExchange.new(mechanism) if mechanism == CONFIG['mechanism']
      response = [correlation_id, exchange ? 0 : UNSUPPORTED_SASL_MECHANISM, 1].pack('a4nN') + encode_string(CONFIG['mechanism'])
    elsif api_key == SASL_AUTHENTICATE
      message = exchange.handle_message(body[4..])
      response = [correlation_id, message ? 0 : SASL_AUTHENTICATION_FAILED].pack('a4n') +
                 encode_string(message ? '' : 'Authentication failed') + encode_bytes(message || '')
    elsif api_key == API_VERSIONS || CONFIG['mechanism'].empty? || exchange&.is_complete
      response = forward_request(upstream, request)
    else
      break
    end
    client.write(encode_bytes(response))
  end
end

def accept_tls(socket)
  context = OpenSSL::SSL::SSLContext.new
  context.add_certificate(OpenSSL::X509::Certificate.new(File.read(CONFIG['certificate'])),
                          OpenSSL::PKey.read(File.read(CONFIG['key'])))
  if CONFIG['client_ca']
    context.ca_file = CONFIG['client_ca']
    context.verify_mode = OpenSSL::SSL::VERIFY_PEER | OpenSSL::SSL::VERIFY_FAIL_IF_NO_PEER_CERT
  end
  OpenSSL::SSL::SSLSocket.new(socket, context).accept
end

server = TCPServer.new('127.0.0.1', CONFIG['port'])
loop do
  Thread.new(server.accept) do |socket|
    socket.setsockopt(:TCP, :NODELAY, true)
    TCPSocket.open('127.0.0.1', CONFIG['upstream_port']) do |upstream|
      serve_client(CONFIG['certificate'] ? accept_tls(socket) : socket, upstream)
    end
  rescue OpenSSL::SSL::SSLError, SystemCallError
    # Closing with unread bytes sends a RST, which could overtake the TLS alert.
    sleep 0.1
  ensure
    socket.close
  end
end
